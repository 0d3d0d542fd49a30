// The flame graph's names and search, the timeline's labels, and what the address keeps.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { box, drag, finish, heapledger, inAddress, open, press, program } from "./harness.mjs";
import { recordPage, run, scratch, shows, writePage } from "./harness.mjs";

after(finish);

const names = recordPage("names", "--", program("page/cases"), "names");
const showcase = recordPage("showcase", "--", program("page/showcase"), "name");
const LABEL = "store::Shelf<>::grow_twice";

async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
}

test("a search finds a box by its label, and by its whole name", async (t) => {
  const page = await open(t, names, "view=flame&direction=bottom_up");
  await box(page, LABEL).waitFor();
  for (const text of [LABEL, "Shelf<std::unordered_map"]) {
    await search(page, "nothing like this");
    await shows(page, ".found", "No match");
    await search(page, text);
    await shows(page, ".found", /^316 KiB \(\d+%\) matches$/);
  }
});

test("a search gives true totals of what is folded into 'other'", async (t) => {
  const path = recordPage("stacks", "--", program("page/crowd"), "stacks");
  const page = await open(t, path, "view=flame&search=scattered");
  await shows(page, ".found", /^128 KiB \(6\.2%\) matches/);
  await page.getByLabel("Count").check();
  await shows(page, ".found", /^8,192 allocations/);
  await page.goto(page.url().replace("view=flame", "view=timeline"));
  await shows(page, ".found", /^128 KiB/);
});

test("a long name can be read to its end, beside all of its lines", async (t) => {
  const page = await open(t, names, "view=flame&direction=bottom_up");
  await box(page, LABEL).click();
  await shows(page, ".flame-detail div", /cases\.cpp:\d+, \d+ · cases$/);
  const name = page.locator(".flame-detail code");
  const whole = await name.textContent();
  assert.match(whole, /^store::Shelf<std::unordered_map<.{500,}grow_twice\(\)$/);
  assert.ok(await name.evaluate((code) => code.scrollWidth <= code.clientWidth));
  await page.getByRole("searchbox").focus();
  await press(page, "Tab", "End");
  await page.waitForFunction(
    (code) => code.scrollTop > 0 && code.scrollTop + code.clientHeight >= code.scrollHeight - 1,
    await name.elementHandle(),
  );

  await press(page, "4");
  await page.locator(".site summary").first().click();
  await page.getByLabel("Whole names").check();
  await shows(page, ".stack li", whole);
});

test("static functions of one name in two files stay apart", async (t) => {
  const source = (name, bytes) =>
    `#include <stdlib.h>\nstatic void *helper(void) { return malloc(${bytes}); }\n` +
    `void *(*${name})(void) = helper;\n`;
  const main = "extern void *(*a)(void), *(*b)(void);\nint main(void) { return a() == b(); }\n";
  const files = { "a.c": source("a", 1000), "b.c": source("b", 3000), "main.c": main };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text);
  run("cc", "-g", ...Object.keys(files), "-o", "twins");
  const page = await open(t, recordPage("twin", "--", "./twins"), "view=flame");
  await box(page, "helper").last().hover();
  await shows(page, ".tooltip", /^1000 B.*a\.c:2/);
  await box(page, "helper").first().hover();
  await shows(page, ".tooltip", /^2\.93 KiB.*b\.c:2/);
});

test("'/' focuses a search from any view, and Enter shows a deep match's callees", async (t) => {
  const page = await open(t, names);
  await press(page, "/");
  await page.keyboard.type("deep_match");
  assert.equal(await page.getByRole("searchbox").inputValue(), "deep_match");
  assert.equal(await page.locator("dialog").count(), 0);
  await press(page, "Enter");
  const [callee, graph] = [
    await box(page, LABEL).boundingBox(),
    await page.locator(".flame").boundingBox(),
  ];
  assert.ok(callee.y > graph.y && callee.y + callee.height < Math.min(graph.y + graph.height, 720));
});

test("a figure is rounded as the text reports round it", async (t) => {
  const page = await open(t, names, "view=flame&search=grow_twice");
  await shows(page, ".found", /^316 KiB/);
  assert.match(heapledger("leaks", "names", "--limit", "0"), /\b316 KiB/);
});

test("a copied link keeps the zoom, the search, the range, the moment and the theme", async (t) => {
  const first = await open(t, showcase, "view=categories");
  await first.getByLabel("At mark 'indexed'").check();
  await first.locator("main").focus();
  await press(first, "t", "2");
  await drag(first, 0.02, 0.5);
  await box(first, "take_scratch").click();
  await search(first, "fragment");
  assert.equal(await inAddress(first, "search"), "fragment");
  const axis = await first.locator(".axis").first().textContent();

  const link = await first.getByRole("link", { name: "Timeline" }).getAttribute("href");
  const page = await open(t, showcase, link.slice(1));
  await shows(page, ".axis", axis);
  await shows(page, ".flame-detail", "take_scratch");
  assert.equal(await box(page, "build_index").count(), 0);
  assert.equal(await page.getByRole("searchbox").inputValue(), "fragment");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  await press(page, "7");
  assert.ok(await page.getByLabel("At mark 'indexed'").isChecked());
});

test("'+' stays within a dragged range", async (t) => {
  const page = await open(t, showcase, "view=timeline");
  await drag(page, 0.7, 0.9);
  const dragged = await inAddress(page, "range");
  await press(page, "+");
  await page.locator(`nav a:not([href*="${dragged}"])`).first().waitFor();
  const [from, to] = dragged.split("-").map(Number);
  const [start, end] = (await inAddress(page, "range")).split("-").map(Number);
  assert.ok(from < start && start < end && end < to);
});

test("the legend gives a parent category its deep total", async (t) => {
  const rules = "Shop = function:log_request\nShop/Pins = function:pin_pages\n";
  writeFileSync(join(scratch, "shop.rules"), rules);
  heapledger("record", "-o", "shop", "--", program("page/showcase"), "name");
  const page = await open(t, writePage("shop", "--rules", "shop.rules"), "view=timeline");
  await page.locator(".time-chart").press("End");
  await shows(page, ".legend button", "Shop/Pins32.0 KiB");
  await shows(page, ".legend button", "Shop, with its parts1.59 MiB");
});

test("a site in the category tree opens to its stack", async (t) => {
  const page = await open(t, showcase, "view=categories");
  await page.locator(".tree tr", { hasText: "take_scratch" }).click();
  await shows(page, ".tree .stack li", /^fragment showcase\.c:\d+$/);
});

test("every thread has a named lane, and no labels overlap", async (t) => {
  const page = await open(
    t,
    recordPage("lanes", "--", program("page/cases"), "lanes"),
    "view=timeline",
  );
  await shows(page, ".thread", "worker-19 (");
  assert.equal(await page.locator(".thread").count(), 20);
  assert.equal(await page.locator(".scope").count(), 20);
  const rectangles = (selector) =>
    page.$$eval(selector, (all) => all.map((text) => text.getBoundingClientRect().toJSON()));
  for (const keys of [[], ["+"], ["+"]]) {
    await page.locator(".time-chart").focus();
    await press(page, ...keys);
    const labels = await rectangles("svg text");
    const apart = (a, b) =>
      a.right <= b.left || b.right <= a.left || a.bottom <= b.top + 1 || b.bottom <= a.top + 1;
    for (const [i, a] of labels.entries())
      for (const b of labels.slice(i + 1)) assert.ok(apart(a, b), JSON.stringify([a, b]));
    for (const [i, bar] of (await rectangles(".scope:has(text) rect")).entries())
      assert.ok((await rectangles(".scope text"))[i].right <= bar.right);
  }
  await shows(page, ".flag text", "接続を");
});
