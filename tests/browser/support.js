// A browser, a folder to work in, and spvmin.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const work = fs.mkdtempSync(path.join(os.tmpdir(), "spvmin-browser-"));
export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });

after(async () => {
  await browser.close();
  fs.rmSync(work, { recursive: true });
});

export function spvmin(...args) {
  return execFileSync(process.env.SPVMIN, ["-q", ...args], { cwd: work, encoding: "utf8" });
}

export function bundled(name) {
  return fs.readFileSync(path.join(ROOT, "corpus/modules", name));
}

export function write(name, bytes) {
  const file = path.join(work, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, bytes);
}

/** Opens a report. The test fails on any message in the console, and on any request but for the file itself. */
export async function open(test, name, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 1300 }, ...options });
  const url = pathToFileURL(path.join(work, name)).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url() === url || complaints.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(url);
  return page;
}

export async function screenshot(page, name, clip) {
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true, clip });
  }
}
