// Starts the page.

function main() {
  /** @type {ReportData} */
  const data = JSON.parse(byId("data").textContent);
  const { root, leaves } = buildTree(data.modules);
  const duplicates = findDuplicates(leaves);

  showChoices(data);
  const explorer = new Explorer(root, duplicates, data.labels);
  showDuplicates([...duplicates.values()], (leaf) => explorer.reveal(leaf));
}

main();
