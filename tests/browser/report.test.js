// The report of `stats --html`, and the Markdown of `diff`, as a browser shows them.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { marked } from "marked";

import { ROOT, browser, bundled, open, screenshot, spvmin, work, write } from "./support.js";

fs.cpSync(path.join(ROOT, "corpus/modules"), path.join(work, "shaders"), { recursive: true });
const statistics = JSON.parse(spvmin("stats", "shaders", "--html", "report.html", "--json"));

const grouped = (number) => number.toLocaleString("en");
const sizeAfter = (name) => statistics.size_after.find((row) => row.name === name).bytes;
const listed = (page) => page.locator("#entries .row .name").allTextContents();
const picture = (page) => page.locator("#treemap").evaluate((canvas) => canvas.toDataURL());

test("the totals are those of stats --json", async (t) => {
  const page = await open(t, "report.html");
  const totals = { raw: statistics.bytes, shrunk: sizeAfter("shrink"), packed: sizeAfter("pack --shrink") };
  const pictures = new Set();
  for (const [measure, bytes] of Object.entries(totals)) {
    await page.getByLabel(measure, { exact: true }).check();
    assert.equal(await page.textContent("#total"), `${statistics.modules} modules, ${grouped(bytes)} bytes ${measure}`);
    pictures.add(await picture(page));
  }
  assert.equal(pictures.size, 3);

  for (const { name, bytes } of statistics.size_after) {
    assert.ok((await page.textContent("#choices")).includes(name + grouped(bytes)), name);
  }
  assert.equal(await page.textContent("#choices .best th"), statistics.best);
  const wasted = statistics.waste.find((row) => row.name === "duplicates").bytes;
  assert.ok((await page.textContent("#duplicates-summary")).includes(grouped(wasted)));
});

test("the keyboard reaches folders, modules and the search", async (t) => {
  const page = await open(t, "report.html");
  const press = async (...keys) => {
    for (const key of keys) {
      await page.keyboard.press(key);
    }
  };
  const [, second] = await listed(page);
  await press("Tab", "Tab", "Tab", "ArrowDown", "Enter");
  assert.equal(`${await page.textContent("#trail strong")}/`, second);

  const [first] = await listed(page);
  await press("Enter");
  assert.equal(await page.textContent("#module h3"), `shaders/${second}${first}`);
  assert.match(await page.textContent("#module"), /debug info.*function main.*strip/);

  await press("Escape");
  assert.equal(await page.textContent("#trail"), "shaders");
  assert.equal(await page.textContent(":focus .name"), second);

  await press("/");
  await page.keyboard.type("TERRAIN tesc");
  assert.deepEqual(await listed(page), ["terrain.tesc.spv"]);
  await press("Enter", "Enter");
  assert.equal(await page.textContent("#module h3"), "shaders/terrain.tesc.spv");
  await page.fill("#search", "no such thing");
  assert.equal(await page.textContent("#total"), "0 modules found, 0 bytes raw");
});

test("a click zooms into a folder or chooses a module, and a duplicate leads to its module", async (t) => {
  const page = await open(t, "report.html");
  const [largest] = await listed(page);
  await page.click("#treemap", { position: { x: 20, y: 8 } });
  assert.equal(`${await page.textContent("#trail strong")}/`, largest);
  await page.click("#treemap", { position: { x: 20, y: 30 } });
  assert.ok((await page.textContent("#module h3")).endsWith((await listed(page))[0]));

  await page.click("#duplicates summary");
  await page.click("#duplicates .row");
  assert.equal(await page.textContent("#module h3"), "shaders/debug/bare.frag.spv");
  assert.equal(await page.textContent("#trail"), "shaders / debug");
  assert.equal(await page.locator("#module .row").count(), 4);
});

test("it follows the colour scheme, and fits a narrow screen", async (t) => {
  const page = await open(t, "report.html");
  await page.click("#treemap", { position: { x: 20, y: 30 } });
  await screenshot(page, "light");
  await screenshot(page, "report", { x: 0, y: 0, width: 1200, height: 1400 });
  const light = await picture(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction((old) => document.getElementById("treemap").toDataURL() !== old, light);
  await screenshot(page, "dark");

  await page.setViewportSize({ width: 320, height: 700 });
  await page.waitForFunction(() => document.getElementById("treemap").width < 320);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  await screenshot(page, "narrow");
});

test("20,000 modules make a page of few elements", async (t) => {
  const modules = ["sky.rmiss.spv", "camera.rgen.spv", "outline.geom.spv"].map(bundled);
  for (let number = 0; number < 20_000; number++) {
    write(`many/${number % 2 ? "" : `${number % 50}/`}${number}.spv`, modules[number % 3]);
  }
  spvmin("stats", "many", "--html", "many.html");
  const page = await open(t, "many.html");
  assert.match(await page.textContent("#total"), /^20,000 modules/);
  await screenshot(page, "many");

  await page.click("#duplicates summary");
  await page.click("#duplicates .row");
  assert.ok((await page.locator("*").count()) < 2000);
  await page.fill("#search", "/19999.");
  await page.locator("#trail .link, #trail strong").first().click();
  assert.deepEqual(await listed(page), ["19999.spv"]);
});

const HOSTILE_NAMES = ["</script><b>x.spv", "<!--<script>.spv", "a|b`c\\|*d*_e_.spv", "[l](u)&amp;@me.spv", "__proto__/é.spv"];

test("names stay text in the report", async (t) => {
  const module = Buffer.from(bundled("skin.vert.spv"));
  // The first is the entry point's name, and the second the function's.
  module.write("<b>x", module.indexOf("main", module.indexOf("main") + 1));
  for (const name of HOSTILE_NAMES) {
    write(`odd/${name}`, module);
  }
  spvmin("stats", "odd", "--html", "odd.html");
  const page = await open(t, "odd.html");
  await page.fill("#search", ".spv");
  assert.deepEqual((await listed(page)).sort(), [...HOSTILE_NAMES].sort());
  await page.click("#entries .row");
  assert.match(await page.textContent("#module"), /function <b>x/);
  assert.equal(await page.locator("b").count(), 0);
});

test("names stay text in Markdown", async () => {
  write("before/a.spv", bundled("sky.rmiss.spv"));
  for (const name of HOSTILE_NAMES) {
    write(`after/${name}`, bundled("skin.vert.spv"));
  }
  const page = await browser.newPage();
  await page.setContent(marked.parse(spvmin("diff", "before", "after", "--markdown")));
  const names = await page.locator("table").first().locator("td:first-child").allTextContents();
  assert.deepEqual(names.sort(), [...HOSTILE_NAMES].sort());
  assert.equal(await page.locator("td *:not(code)").count(), 0);
});

test("the treemap's library is the published one", () => {
  const vendored = (name) => fs.readFileSync(path.join(ROOT, "src/cli/commands/stats/html/vendor", name), "utf8");
  const published = (name) => fs.readFileSync(path.join(ROOT, "tests/browser/node_modules/d3-hierarchy", name), "utf8");
  assert.equal(vendored("d3-hierarchy.min.js"), published("dist/d3-hierarchy.min.js"));
  assert.equal(vendored("d3-hierarchy.LICENSE"), published("LICENSE"));
});
