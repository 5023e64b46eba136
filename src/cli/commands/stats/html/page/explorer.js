// The treemap and the list beside it, which show one folder. The list is the way in by keyboard.

class Explorer {
  /** @type {Measure} */
  #measure = "raw";
  /** @type {Item | undefined} */
  #chosen;
  #search = /** @type {HTMLInputElement} */ (byId("search"));
  #list = byId("entries");
  /** @type {Map<Item, HTMLElement>} */
  #rows = new Map();
  #folder;
  #tree;
  #treemap;

  /**
   * @param {Item} root
   * @param {Map<number, Item[]>} duplicates
   * @param {string[]} labels
   */
  constructor(root, duplicates, labels) {
    this.duplicates = duplicates;
    this.labels = labels;
    this.#folder = root;
    this.#tree = d3.hierarchy(root);
    const canvas = /** @type {HTMLCanvasElement} */ (byId("treemap"));
    this.#treemap = new Treemap(canvas, (module) => duplicates.has(module.group));

    this.#listenToControls();
    this.#listenToTreemap();
    this.#update();
  }

  /**
   * Goes to a module from elsewhere on the page.
   *
   * @param {Item} leaf
   */
  reveal(leaf) {
    this.#search.value = "";
    this.#folder = leaf.parent ?? this.#folder;
    this.#update();
    this.#choose(leaf);
    byId("module").focus();
  }

  #listenToControls() {
    byId("measures").addEventListener("change", (event) => {
      this.#measure = /** @type {Measure} */ (/** @type {HTMLInputElement} */ (event.target).value);
      this.#update();
    });
    this.#search.addEventListener("input", () => this.#update());
    this.#search.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown" || event.key === "Enter") {
        event.preventDefault();
        this.#focusRow();
      }
    });
    this.#list.addEventListener("keydown", (event) => this.#moveInList(event));
    document.addEventListener("keydown", (event) => {
      if (event.target === this.#search) {
        return;
      }
      if (event.key === "/") {
        event.preventDefault();
        this.#search.focus();
      } else if (event.key === "Escape" && this.#folder.parent) {
        this.#zoom(this.#folder.parent);
      }
    });
  }

  #listenToTreemap() {
    const { canvas } = this.#treemap;
    canvas.addEventListener("click", (event) => {
      const tile = this.#treemap.tileAt(event);
      if (tile) {
        this.#open(tile.data);
      }
      if (tile?.data.module) {
        byId("module").querySelector("p")?.scrollIntoView({ block: "nearest" });
      }
    });
    canvas.addEventListener("pointermove", (event) => {
      const tile = this.#treemap.tileAt(event);
      canvas.title = tile ? `${this.#relativeName(tile.data)}\n${count(sizeOf(tile), "byte")}` : "";
    });
    new ResizeObserver(() => this.#draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /** @param {KeyboardEvent} event */
  #moveInList(event) {
    const row = /** @type {HTMLElement} */ (event.target);
    const destinations = new Map([
      ["ArrowDown", row.nextElementSibling],
      ["ArrowUp", row.previousElementSibling],
      ["Home", this.#list.firstElementChild],
      ["End", this.#list.lastElementChild],
    ]);
    const destination = destinations.get(event.key);
    if (destination instanceof HTMLElement) {
      event.preventDefault();
      destination.focus();
    }
  }

  /** @param {Item} item */
  #open(item) {
    if (item.module) {
      this.#choose(item);
    } else {
      this.#zoom(item);
    }
  }

  /** @param {Item} folder */
  #zoom(folder) {
    const previous = this.#folder;
    this.#folder = folder;
    this.#update();
    // The element that had the focus is gone.
    this.#focusRow(this.#rows.get(previous), { preventScroll: true });
  }

  /**
   * @param {HTMLElement | null} [row] The first, if there is none.
   * @param {FocusOptions} [options]
   */
  #focusRow(row, options) {
    (row ?? this.#list.querySelector("button"))?.focus(options);
  }

  /** @param {Item} leaf */
  #choose(leaf) {
    this.#chosen = leaf;
    for (const [item, row] of this.#rows) {
      row.setAttribute("aria-current", String(item === leaf));
    }
    this.#treemap.highlight(leaf);

    const module = moduleOf(leaf);
    const others = this.duplicates.get(module.group)?.filter((other) => other !== leaf);
    showModule(module, this.labels, others ?? [], (other) => this.reveal(other));
  }

  #update() {
    const query = this.#search.value.trim();
    this.#tree = measureTree(this.#folder, this.#measure, query);
    const modules = this.#tree.descendants().filter((node) => node.data.module);
    const found = query ? `${count(modules.length, "module")} found` : count(modules.length, "module");
    byId("total").textContent = `${found}, ${count(sizeOf(this.#tree), "byte")} ${this.#measure}`;

    // A search lists the modules themselves, however deep they lie.
    const listed = query ? modules.sort((a, b) => sizeOf(b) - sizeOf(a)) : (this.#tree.children ?? []);
    this.#rows.clear();
    fillInPages(this.#list, listed, (node) => this.#makeRow(node));
    this.#showTrail();
    this.#draw();
  }

  #draw() {
    this.#treemap.draw(this.#tree);
    this.#treemap.highlight(this.#chosen);
  }

  /** @param {SizedItem} node */
  #makeRow(node) {
    const item = node.data;
    const row = rowButton(this.#relativeName(item), sizeOf(node), () => this.#open(item));
    row.classList.toggle("folder", !item.module);
    row.setAttribute("aria-current", String(item === this.#chosen));
    // Tab stops at one row only, and the arrows reach the others.
    row.tabIndex = this.#rows.size === 0 ? 0 : -1;
    row.addEventListener("focus", () => {
      for (const other of this.#rows.values()) {
        other.tabIndex = other === row ? 0 : -1;
      }
      this.#treemap.highlight(item);
    });
    row.addEventListener("blur", () => this.#treemap.highlight(this.#chosen));
    this.#rows.set(item, row);
    return row;
  }

  /** @param {Item} item */
  #relativeName(item) {
    const inner = ancestry(item).slice(ancestry(this.#folder).length);
    const path = inner.map((part) => part.name).join("/");
    return item.module ? path : `${path}/`;
  }

  #showTrail() {
    const trail = byId("trail");
    trail.replaceChildren();
    for (const folder of ancestry(this.#folder).slice(0, -1)) {
      const link = linkButton(folder.name, () => this.#zoom(folder));
      trail.append(link, " / ");
    }
    trail.append(element("strong", "name", this.#folder.name));
  }
}
