// The treemap. It is a canvas, since an element for each of 20,000 tiles would be slow.

const TITLE_HEIGHT = 18;
const LINE_HEIGHT = 15;
const TEXT_MARGIN = 4;
const MIN_LABEL_WIDTH = 44;
/** Tiles smaller than this on either side get no gap around them, or little would be left. */
const MIN_SEPARATED_SIDE = 3;
const FIRST_HUE = 210;
/** The golden angle keeps neighbouring hues apart, however many there are. */
const HUE_STEP = 137.5;

class Treemap {
  /** @type {Tile[]} Each folder comes before its contents. */
  #tiles = [];
  /** @type {ImageData | undefined} The picture without its highlight. */
  #picture;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(module: ModuleData) => boolean} hasDuplicates
   */
  constructor(canvas, hasDuplicates) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
    this.hasDuplicates = hasDuplicates;
  }

  /** @param {SizedItem} tree */
  draw(tree) {
    const { canvas, context } = this;
    const width = Math.max(canvas.clientWidth, 1);
    const height = Math.max(canvas.clientHeight, 1);
    canvas.width = Math.ceil(width * devicePixelRatio);
    canvas.height = Math.ceil(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "top";

    /** @type {import("d3-hierarchy").TreemapLayout<Item>} */
    const layout = d3.treemap();
    layout.size([width, height]).round(true);
    layout.paddingOuter((tile) => (hasTitle(tile) ? 2 : 0));
    layout.paddingTop((tile) => (hasTitle(tile) ? TITLE_HEIGHT : 0));
    const branches = layout(tree).children ?? [];

    const palette = readPalette();
    this.#tiles = [];
    let folderCount = 0;
    for (const branch of branches) {
      const hue = FIRST_HUE + (branch.children ? HUE_STEP * ++folderCount : 0);
      branch.eachBefore((tile) => this.#drawTile(tile, hue, palette));
    }
    this.#picture = context.getImageData(0, 0, canvas.width, canvas.height);
  }

  /**
   * @param {Tile} tile
   * @param {number} hue
   * @param {ReturnType<typeof readPalette>} palette
   */
  #drawTile(tile, hue, palette) {
    const { context } = this;
    const width = tile.x1 - tile.x0;
    const height = tile.y1 - tile.y0;
    const module = tile.data.module;
    this.#tiles.push(tile);

    const tone = module && this.hasDuplicates(module) ? palette.duplicateTile : palette.tile;
    const gap = Math.min(width, height) < MIN_SEPARATED_SIDE ? 0 : 1;
    context.fillStyle = module ? `hsl(${hue} ${tone})` : palette.shade;
    context.fillRect(tile.x0, tile.y0, width - gap, height - gap);

    const hasRoom = module ? width >= MIN_LABEL_WIDTH && height >= TITLE_HEIGHT : hasTitle(tile);
    if (!hasRoom) {
      return;
    }
    context.save();
    context.beginPath();
    context.rect(tile.x0, tile.y0, width - TEXT_MARGIN, height);
    context.clip();
    context.fillStyle = palette.text;
    const x = tile.x0 + TEXT_MARGIN;
    const y = tile.y0 + TEXT_MARGIN;
    const size = grouped(sizeOf(tile));
    context.fillText(module ? tile.data.name : `${tile.data.name}/  ${size}`, x, y);
    const sizeFits = context.measureText(size).width <= width - 2 * TEXT_MARGIN;
    if (module && sizeFits && height >= TITLE_HEIGHT + LINE_HEIGHT) {
      context.fillText(size, x, y + LINE_HEIGHT);
    }
    context.restore();
  }

  /** @param {Item | undefined} item */
  highlight(item) {
    if (this.#picture) {
      this.context.putImageData(this.#picture, 0, 0);
    }
    const tile = this.#tiles.find((candidate) => candidate.data === item);
    if (tile) {
      this.context.strokeStyle = readPalette().text;
      this.context.lineWidth = 2;
      this.context.strokeRect(tile.x0 + 1, tile.y0 + 1, tile.x1 - tile.x0 - 2, tile.y1 - tile.y0 - 2);
    }
  }

  /**
   * The innermost tile under the pointer.
   *
   * @param {MouseEvent} event
   */
  tileAt({ offsetX: x, offsetY: y }) {
    return this.#tiles.findLast((tile) => tile.x0 <= x && x < tile.x1 && tile.y0 <= y && y < tile.y1);
  }
}

/** @param {Tile} folder */
function hasTitle(folder) {
  const isLarge = folder.x1 - folder.x0 >= MIN_LABEL_WIDTH && folder.y1 - folder.y0 >= 2 * TITLE_HEIGHT;
  return folder.depth > 0 && isLarge;
}

/** The style sheet has the colours, for light and for dark. */
function readPalette() {
  const style = getComputedStyle(document.documentElement);
  return {
    text: style.getPropertyValue("--text"),
    shade: style.getPropertyValue("--shade"),
    tile: style.getPropertyValue("--tile"),
    duplicateTile: style.getPropertyValue("--duplicate-tile"),
  };
}
