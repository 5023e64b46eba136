// The modules as a tree of folders, and in groups of duplicates.

/**
 * The root is the innermost folder that holds every module.
 *
 * @param {ModuleData[]} modules
 * @returns {{ root: Item, leaves: Item[] }}
 */
function buildTree(modules) {
  /** @type {Item} */
  const top = { name: "", children: [] };
  /** @type {Map<string, Item>} */
  const folders = new Map();
  const leaves = [];

  for (const module of modules) {
    const names = module.path.split("/").filter((name) => name !== "");
    let folder = top;
    let path = "";
    for (const name of names.slice(0, -1)) {
      path += `${name}/`;
      const inner = folders.get(path) ?? adopt(folder, { name, children: [] });
      folders.set(path, inner);
      folder = inner;
    }
    leaves.push(adopt(folder, { name: names.at(-1) ?? module.path, module }));
  }

  let root = top;
  while (root.children?.length === 1 && root.children[0].children) {
    root = root.children[0];
  }
  root.parent = undefined;
  root.name ||= "all";
  return { root, leaves };
}

/**
 * @param {Item} parent
 * @param {Item} child
 */
function adopt(parent, child) {
  child.parent = parent;
  parent.children?.push(child);
  return child;
}

/**
 * The item and the folders that hold it, outermost first.
 *
 * @param {Item} item
 */
function ancestry(item) {
  const items = [item];
  while (items[0].parent) {
    items.unshift(items[0].parent);
  }
  return items;
}

/** @param {Item} leaf */
function moduleOf(leaf) {
  return /** @type {ModuleData} */ (leaf.module);
}

/**
 * The part of a folder in which each module's path has every word of the query, largest first.
 *
 * @param {Item} folder
 * @param {Measure} measure
 * @param {string} query
 * @returns {SizedItem}
 */
function measureTree(folder, measure, query) {
  const words = query.toLowerCase().replaceAll("\\", "/").split(/\s+/);
  /** @param {ModuleData} module */
  const matches = (module) => {
    const path = module.path.toLowerCase().replaceAll("\\", "/");
    return words.every((word) => path.includes(word));
  };

  const tree = d3.hierarchy(folder);
  tree.eachAfter((node) => {
    node.children = node.children?.filter((child) => {
      const module = child.data.module;
      return module ? matches(module) : Boolean(child.children?.length);
    });
  });
  tree.sum((item) => item.module?.[measure] ?? 0);
  return tree.sort((a, b) => sizeOf(b) - sizeOf(a));
}

/** @param {SizedItem} node */
function sizeOf(node) {
  return node.value ?? 0;
}

/**
 * The groups of two or more modules with one fingerprint, by their number.
 *
 * @param {Item[]} leaves
 */
function findDuplicates(leaves) {
  /** @type {Map<number, Item[]>} */
  const groups = new Map();
  for (const leaf of leaves) {
    const number = moduleOf(leaf).group;
    const group = groups.get(number) ?? [];
    group.push(leaf);
    groups.set(number, group);
  }
  return new Map([...groups].filter(([, group]) => group.length > 1));
}
