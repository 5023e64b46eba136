// Making the page's elements. Names only ever become text nodes, never markup.

/** How many rows a list shows at first, and adds on request. */
const PAGE_SIZE = 100;
const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** @param {number} number */
function grouped(number) {
  return NUMBER_FORMAT.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
function count(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  return `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function linkButton(text, action) {
  const button = element("button", "link name", text);
  button.addEventListener("click", action);
  return button;
}

/**
 * @param {string} name
 * @param {number} bytes
 * @param {() => void} action
 */
function rowButton(name, bytes, action) {
  const button = element("button", "row", element("span", "name", name), element("span", "number", grouped(bytes)));
  button.addEventListener("click", action);
  return button;
}

/**
 * Fills a container a page at a time, so that a list of any length appears at once.
 *
 * @template T
 * @param {HTMLElement} container
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 */
function fillInPages(container, items, render) {
  let shown = 0;
  const more = linkButton("", () => {
    const first = addPage()[0];
    (first.querySelector("summary") ?? first).focus();
  });

  function addPage() {
    const page = items.slice(shown, shown + PAGE_SIZE).map(render);
    shown += page.length;
    more.remove();
    container.append(...page);
    if (shown < items.length) {
      more.textContent = `Show more (${grouped(items.length - shown)} left)`;
      container.append(more);
    }
    return page;
  }

  container.replaceChildren();
  container.scrollTop = 0;
  addPage();
}

/**
 * @param {HTMLElement} table
 * @param {BarRow[]} rows
 * @param {number} whole What the percentages are of.
 */
function fillBars(table, rows, whole) {
  for (const row of rows) {
    const bar = element("div", "bar");
    bar.style.width = percent(Math.min(Math.max(row.bytes, 0), whole), whole);
    const cells = [
      element("th", "name", row.name),
      element("td", "number", grouped(row.bytes)),
      element("td", "number", percent(row.bytes, whole)),
      element("td", "track", bar),
    ];
    table.append(element("tr", row.isBest ? "best" : "", ...cells));
  }
}
