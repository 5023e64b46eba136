// The panel about one module.

const MAX_BARS = 1000;

/**
 * @param {ModuleData} module
 * @param {string[]} labels
 * @param {Item[]} duplicates The other modules with its fingerprint.
 * @param {(leaf: Item) => void} reveal
 */
function showModule(module, labels, duplicates, reveal) {
  const sizes = `${grouped(module.raw)} bytes raw, ${grouped(module.shrunk)} shrunk, ${grouped(module.packed)} packed`;
  const panel = byId("module");
  panel.replaceChildren(element("h3", "name", module.path), element("p", "", sizes));
  panel.scrollTop = 0;

  panel.append(element("h4", "", "Where its raw bytes go"), barTable(module.parts, labels, module.raw));
  panel.append(element("h4", "", "What each pass saves"), barTable(module.passes, labels, module.raw));
  if (module.passes.length === 0) {
    panel.append(element("p", "hint", "Shrinking saves nothing."));
  } else if (module.passes.some(([, bytes]) => bytes < 0)) {
    panel.append(element("p", "hint", "A negative figure is code that a pass adds, mostly so that others can remove more."));
  }

  if (duplicates.length > 0) {
    const list = element("div", "");
    fillWithModules(list, duplicates, reveal);
    panel.append(element("h4", "", "Its duplicates"), list);
  }
}

/**
 * The largest rows, and one for all the others.
 *
 * @param {LabelledBytes[]} items
 * @param {string[]} labels
 * @param {number} whole
 */
function barTable(items, labels, whole) {
  const rows = items.map(([label, bytes]) => ({ name: labels[label], bytes }));
  rows.sort((a, b) => b.bytes - a.bytes);
  const rest = rows.splice(MAX_BARS);
  if (rest.length > 0) {
    rows.push({ name: `${grouped(rest.length)} more`, bytes: rest.reduce((sum, row) => sum + row.bytes, 0) });
  }

  const table = element("table", "bars");
  fillBars(table, rows, whole);
  return table;
}

/**
 * @param {HTMLElement} list
 * @param {Item[]} leaves
 * @param {(leaf: Item) => void} reveal
 */
function fillWithModules(list, leaves, reveal) {
  fillInPages(list, leaves, (leaf) => rowButton(moduleOf(leaf).path, moduleOf(leaf).raw, () => reveal(leaf)));
}
