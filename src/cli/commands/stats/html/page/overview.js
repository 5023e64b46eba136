// The parts of the page that are about all the modules.

/** @type {Record<string, string>} */
const PRODUCTS = {
  shrink: "modules that a driver loads as they are",
  pack: "one archive with random access",
  compress: "a .spvz file for each module",
};

/** @param {ReportData} data */
function showChoices({ statistics, failed }) {
  byId("summary").textContent = `${count(statistics.modules, "module")}, ${count(statistics.bytes, "byte")}`;
  if (failed > 0) {
    byId("failures").textContent = `Left out: ${count(failed, "input")} that failed. The command has named the causes.`;
    byId("failures").hidden = false;
  }

  const rows = statistics.size_after.map((row) => ({ ...row, isBest: row.name === statistics.best }));
  rows.sort((a, b) => b.bytes - a.bytes);
  fillBars(byId("choices"), rows, statistics.bytes);

  byId("advice").append(
    advice("For the smallest result", statistics.best),
    advice("To keep the exact bytes", statistics.best_lossless),
    advice("To need no decoder", "shrink"),
  );
}

/**
 * @param {string} purpose
 * @param {string} command
 */
function advice(purpose, command) {
  const product = PRODUCTS[command.split(" ")[0]];
  return element("li", "", `${purpose}, use `, element("code", "", `spvmin ${command}`), `. It writes ${product}.`);
}

/**
 * As in `stats`, the first module of a group counts as needed.
 *
 * @param {Item[]} group
 */
function wastedBytes(group) {
  return group.slice(1).reduce((sum, leaf) => sum + moduleOf(leaf).raw, 0);
}

/**
 * @param {Item[][]} groups
 * @param {(leaf: Item) => void} reveal
 */
function showDuplicates(groups, reveal) {
  if (groups.length === 0) {
    byId("duplicates-summary").textContent = "No two modules are equal after shrinking.";
    return;
  }
  const ranked = groups.map((members) => ({ members, wasted: wastedBytes(members) }));
  ranked.sort((a, b) => b.wasted - a.wasted);
  const total = ranked.reduce((sum, group) => sum + group.wasted, 0);
  byId("duplicates-summary").textContent =
    `${count(groups.length, "group")} of modules that are equal after shrinking, with ${count(total, "byte")} wasted. ` +
    "An archive of shrunk modules stores each group once.";

  fillInPages(byId("duplicates"), ranked, ({ members, wasted }) => {
    const title = `${count(wasted, "byte")} wasted: ${members[0].name} and ${grouped(members.length - 1)} more`;
    const list = element("div", "");
    const details = element("details", "", element("summary", "", title), list);
    details.addEventListener("toggle", () => fillWithModules(list, members, reveal), { once: true });
    return details;
  });
}
