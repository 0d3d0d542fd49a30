// Records programs, writes their reports, and opens those in a headless browser, from file://.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

const { BINARY_DIR, BROWSER, BROWSER_PATH, NODE_TOOLS } = process.env;
const { chromium, firefox } = createRequire(join(NODE_TOOLS, "package.json"))("playwright-core");

export const scratch = mkdtempSync(join(tmpdir(), "heapledger-page-"));
const quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
const browser = await (BROWSER === "firefox"
  ? firefox.launch({ executablePath: BROWSER_PATH, channel: "moz-firefox" })
  : chromium.launch({ executablePath: BROWSER_PATH, args: quiet }));

/** Playwright cannot make Firefox ESR pretend that the system is dark. */
export const canChangeSystemLook = BROWSER !== "firefox";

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
  const viewport = { width: 1280, height: 720 };
  const page = await browser.newPage({ viewport, ...options });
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

export const VIEWS = "findings timeline flame leaks growth resident categories".split(" ");
export const [KiB, MiB] = [1024, 1024 * 1024];

/** A box of the flame graph. */
export function box(page, name) {
  return page.getByRole("treeitem", { name, exact: true });
}

/** Drags over a stretch of the timeline, given in parts of its width. */
export async function drag(page, from, to) {
  const { x, y, width } = await page.locator(".surface[width]").boundingBox();
  await page.mouse.move(x + width * from, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 50);
  await page.mouse.up();
}

/** The value of a choice in the address, once it is there. */
export async function inAddress(page, name) {
  await page.locator(`nav a[href*="${name}="]`).first().waitFor();
  return new URLSearchParams(await page.evaluate("location.hash.slice(1)")).get(name);
}
