// Records programs, writes their reports, and opens those in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

const { BINARY_DIR, CHROMIUM, NODE_TOOLS } = process.env;
const { chromium } = createRequire(join(NODE_TOOLS, "package.json"))("playwright-core");

export const scratch = mkdtempSync(join(tmpdir(), "heapledger-page-"));
const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});

export async function finish() {
  await browser.close();
  rmSync(scratch, { recursive: true });
}

export function run(command, ...args) {
  return execFileSync(command, args, { cwd: scratch, encoding: "utf8", stdio: "pipe" });
}

export function heapledger(...args) {
  return run(join(BINARY_DIR, "heapledger"), ...args);
}

export function json(...args) {
  return JSON.parse(heapledger(...args, "--json"));
}

/** Runs a command line that the page suggests, as a shell would. */
export function suggested(line) {
  return JSON.parse(run("sh", "-c", `PATH="$0:$PATH"; ${line} --json`, BINARY_DIR));
}

export function program(name) {
  return join(BINARY_DIR, "tests/programs", name, basename(name));
}

/** Returns the path of the report. */
export function recordPage(name, ...args) {
  heapledger("record", "-o", name, ...args);
  return writePage(name);
}

export function writePage(recording, ...options) {
  heapledger("html", recording, "-o", `${recording}.html`, ...options);
  return join(scratch, `${recording}.html`);
}

/** The test fails if the page logs an error, breaks its policy, or asks for anything. */
export async function open(test, path, place = "", options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const url = pathToFileURL(path).href;
  const faults = [];
  page.setDefaultTimeout(20000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${url}#${place}`);
  return page;
}

/** Waits until the first element that matches has the text. */
export async function shows(page, selector, text) {
  try {
    await page.locator(selector).filter({ hasText: text }).first().waitFor({ state: "attached" });
  } catch {
    assert.fail(`no ${selector} has ${text}: ${await page.locator(selector).allTextContents()}`);
  }
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}
