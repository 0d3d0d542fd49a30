// Drives the HTML report as a reader would. The figures are those that the programs state.
import assert from "node:assert/strict";
import { readFileSync, statSync, truncateSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { finish, heapledger, json, open, press, program, recordPage } from "./harness.mjs";
import { canChangeSystemLook } from "./harness.mjs";
import {
  box,
  drag,
  KiB,
  MiB,
  run,
  scratch,
  shows,
  suggested,
  VIEWS,
  writePage,
} from "./harness.mjs";

const MARKUP = `<i>'"&amp;</script><!--<img src=x onerror=alert(1)>`;
const FUNCTION = "lose</script><img><i>";

after(finish);

const renaming = ["--strip-debug", "--redefine-sym", `lose_head=${FUNCTION}`];
run("objcopy", ...renaming, program("page/showcase"), "<i>shop");
const showcase = recordPage("showcase", "--", "./<i>shop", MARKUP);

const timeAxis = (page) => page.locator(".axis").first().textContent();

test("it opens on the findings, worst first", async (t) => {
  const page = await open(t, showcase);
  const findings = await page.locator(".finding p").allTextContents();
  const [leaks, resident] = json("summary", "showcase").findings.map(({ text }) => text);
  assert.equal(findings[0], leaks);
  assert.ok(findings.includes(resident));
  await shows(page, ".finding", /by 1\.\d+ MiB.*Growth →/);
  assert.equal(await page.locator(".caveats").count(), 0);
  await page.getByRole("link", { name: "Leaks →" }).click();
  await shows(page, ".tile", "Lost2.93 KiB3 blocks");
  await page.goBack();
  await shows(page, "h2", "Memory over time");
});

test("users' text stays text in every view", async (t) => {
  const page = await open(t, showcase);
  await shows(page, "header", "<i>shop");
  await shows(page, "header code", "</script><!--<img");
  for (const [i, view] of VIEWS.entries()) {
    await press(page, String(i + 1));
    await page.locator(`nav [aria-current=page][href*=${view}]`).waitFor();
    await page.$$eval("details", (all) => all.forEach((details) => (details.open = true)));
    assert.equal(await page.locator("i, img").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  }
  await press(page, "2");
  await shows(page, "option", MARKUP);
  await shows(page, ".scope title", `${MARKUP}: `);
  await shows(page, ".scope title", `on ${MARKUP.slice(0, 15)}`);
  await shows(page, ".legend", `Cache/<i>'"&amp;<`);
  await press(page, "4");
  await page.locator(".site summary").first().click();
  await page.getByLabel("Whole names").check();
  await shows(page, ".stack li", FUNCTION);
  assert.equal(await page.locator("i, img").count(), 0);
});

test("the policy allows no other script, no request and no markup from strings", async (t) => {
  const page = await open(t, showcase);
  const policy = await page.locator("meta[http-equiv]").getAttribute("content");
  assert.match(policy, /^default-src 'none'; /);
  assert.match(policy, /require-trusted-types-for 'script'/);
  assert.doesNotMatch(policy, /unsafe|\*|http/);
});

test("the flame graph shows each measure, in both directions", async (t) => {
  const page = await open(t, showcase, "view=flame");
  await box(page, "take_scratch").hover();
  await shows(page, ".tooltip", "8.00 MiB");
  await page.getByLabel("Lost").check();
  await shows(page, ".flame-detail", "17.6 KiB (100%)");
  await box(page, "make_payload").click();
  await shows(page, ".flame-detail", "14.6 KiB (83%)");
  await page.getByLabel("Temporary").check();
  await page.getByLabel("Bottom up").check();
  assert.equal(await box(page, "churn").getAttribute("aria-level"), "2");
  await box(page, "churn").click();
  await shows(page, ".flame-detail", "700 allocations");
  await page.reload();
  assert.equal(await box(page, "churn").getAttribute("aria-level"), "2");
});

test("the flame graph is searched and zoomed from the keyboard", async (t) => {
  const page = await open(t, showcase, "view=flame&measure=live");
  await press(page, "/");
  await page.keyboard.type("BUILD_in");
  await shows(page, ".found", /^2\.00 MiB \(\d+%\) matches$/);
  assert.deepEqual(await page.locator(".match").allTextContents(), ["build_index"]);
  await press(page, "Enter", "Tab", "ArrowRight");
  await shows(page, ".flame-detail", /^1\.56 MiB.*serve/);
  await press(page, "Enter");
  assert.equal(await box(page, "build_index").count(), 0);
  await press(page, "ArrowDown");
  await shows(page, ".flame-detail", "log_request");
  await press(page, "Escape");
  assert.equal(await box(page, "build_index").count(), 1);
});

test("picking a moment shows the heap then", async (t) => {
  const page = await open(t, showcase, "view=timeline");
  await shows(page, "h2", "(Peak)");
  await box(page, "take_scratch").waitFor();
  const mark = await page.locator(".flag.mark line").first().boundingBox();
  await page.mouse.click(mark.x + 1, mark.y + 100);
  await shows(page, "h2", "(indexed): 2.00 MiB in 512 blocks");
  await shows(page, ".legend button", "Cache/Index2.00 MiB");
  assert.equal(await box(page, "take_scratch").count(), 0);
  await press(page, "End", "ArrowLeft", "ArrowRight");
  await shows(page, "h2", "(End)");
  await box(page, "log_request").waitFor();
});

test("the timeline zooms by dragging and from the keyboard", async (t) => {
  const page = await open(t, showcase, "view=timeline");
  const whole = await timeAxis(page);
  await drag(page, 0.8, 0.9);
  assert.notEqual(await timeAxis(page), whole);
  assert.equal(await page.locator(".flag.peak").count(), 0);
  await press(page, "Escape");
  assert.equal(await timeAxis(page), whole);
  await press(page, "+", "+");
  assert.notEqual(await timeAxis(page), whole);
  assert.equal(await page.locator(".flag.peak").count(), 1);
});

test("layers, flame graphs and the suggested command agree at every moment", async (t) => {
  const page = await open(t, showcase, "view=timeline");
  const [details] = JSON.parse(await page.locator("#data").textContent()).details;
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  for (const [index, moment] of details.moments.entries()) {
    const layers = details.timeline.categories.map(({ values }) => values[moment.sample]);
    assert.equal(sum(layers), moment.bytes);
    for (const { changes } of [details.top_down, details.bottom_up])
      assert.equal(
        sum(
          changes
            .slice(0, index + 1)
            .flat()
            .filter((_, i) => i % 2),
        ),
        moment.bytes,
      );
    if (moment.kind === "event" && index % 25) continue;
    await page.goto(page.url().replace(/#.*/, `#view=timeline&moment=${index}`));
    await shows(page, ".command code", moment.at);
    const { sites } = suggested(`${await page.locator(".command code").textContent()} --limit 0`);
    assert.equal(sum(sites.map((site) => site.bytes)), moment.bytes, moment.at);
  }
});

test("leaks come with what they hold, and reachable blocks with their holders", async (t) => {
  const page = await open(t, showcase, "view=leaks");
  await page.locator(".site summary", { hasText: "holding 14.6 KiB in 3 blocks" }).press("Enter");
  await shows(page, ".opened .site", "make_payload");
  await page.locator(".site summary", { hasText: /build_index.*kept_index/ }).click();
  await shows(page, ".path", /kept_index.*build_index/);
  await shows(page, ".tree tr", /request_log.*1\.56 MiB/);
});

test("suppressed leaks are listed, and are in no flame graph", async (t) => {
  heapledger("record", "-o", "suppressed", "--", program("page/showcase"), "name");
  writeFileSync(join(scratch, "known.supp"), "leak:lose_head\n");
  const page = await open(t, writePage("suppressed", "--suppressions", "known.supp"), "view=leaks");
  await shows(page, "h2", "Suppressed: 17.6 KiB in 6 blocks");
  await press(page, "3");
  await page.getByLabel("Lost").check();
  await shows(page, ".flame", "Nothing to show");
});

test("growth, the ledger and the page map name the sites to blame", async (t) => {
  const page = await open(t, showcase, "view=growth");
  await shows(page, ".site", "log_request");
  await shows(page, ".site", /[1-9][\d.]* [KMG]iB\/(s|min)/);
  await press(page, "6");
  await shows(page, "h2", "snapshot 1 measured");
  await shows(page, "tr", /malloc_trim.*(29|30)\.\d MiB/);
  assert.match(await page.locator(".site").first().textContent(), /pin_pages/);
  await page
    .locator(".cells svg")
    .first()
    .hover({ position: { x: 30, y: 5 } });
  await shows(page, ".tooltip", /^0x[\da-f]+Live blocks/);
});

test("the category tree folds from the keyboard", async (t) => {
  const page = await open(t, showcase, "view=categories");
  const row = (name) => page.locator(".tree tr", { hasText: name });
  await shows(page, ".tree tr", /^Index2\.00 MiB/);
  await row(/^Cache/).press("ArrowLeft");
  assert.equal(await row(/^Index/).count(), 0);
  await press(page, "ArrowRight", "ArrowDown");
  await shows(page, "tr:focus", "Index");
});

test("it follows the system's theme until the reader switches", async (t) => {
  const page = await open(t, showcase, "", canChangeSystemLook ? { colorScheme: "dark" } : {});
  const startsDark = await page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches");
  const brightness = async () => {
    const color = await page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    return Number(color.match(/\d+/)[0]);
  };
  assert.equal((await brightness()) < 128, startsDark);
  await press(page, "t");
  assert.equal((await brightness()) < 128, !startsDark);
});

test("what is too small to keep is in 'other', and totals stay exact", async (t) => {
  const path = recordPage("stacks", "--", program("page/crowd"), "stacks");
  assert.ok(statSync(path).size < 4 * MiB);
  const page = await open(t, path, "view=flame&measure=count");
  await shows(page, ".flame-detail", "65,537 allocations");
  await shows(page, ".note", "end in “other”");
  await page.getByLabel("Peak").check();
  await box(page, "allocate_large").click();
  await shows(page, ".flame-detail", "1.00 MiB (50%)");
});

test("a frequent mark hides neither a rare one nor a snapshot", async (t) => {
  const page = await open(t, recordPage("marks", "--", program("page/crowd"), "marks"));
  await press(page, "2");
  await shows(page, ".note", /Left out: 9,\d{3} of the marks/);
  await shows(page, "option", "once");
  await shows(page, "option", "Snapshot 1");
  await press(page, "7");
  await page.getByLabel("At snapshot 1").check();
  await shows(page, ".tree tr", "allocate_large");
});

test("any of many processes can be picked", async (t) => {
  const page = await open(t, recordPage("family", "--", program("page/crowd"), "120"));
  const { processes } = json("summary", "family");
  const child = processes.find((process) => process.peak_bytes === 7 * KiB);
  await press(page, "p");
  await shows(page, "dialog", "21 smaller ones are not listed");
  await page.keyboard.type(`${child.pid} crowd`);
  await press(page, "ArrowDown", "Enter");
  await shows(page, "header", `pid ${child.pid}`);
  await shows(page, ".tile", "Peak heap7.00 KiB");
  await press(page, "3", "p");
  await page.keyboard.type(`${processes.at(-1).pid} crowd`);
  await press(page, "Enter");
  await shows(page, ".command", `heapledger html family --pid ${processes.at(-1).pid}`);
});

async function assertInEveryView(page, caveat) {
  for (const [i, view] of VIEWS.entries()) {
    await press(page, String(i + 1));
    await page.locator(`nav [aria-current=page][href*=${view}]`).waitFor();
    await press(page, "End");
    await shows(page, "header .caveats", caveat);
  }
}

test("a sampled recording says so in every view", async (t) => {
  const path = recordPage("sampled", "--sample", "64k", "--", program("page/showcase"), "name");
  await assertInEveryView(await open(t, path), "figures are estimates");
});

test("a cut recording says so in every view", async (t) => {
  heapledger("record", "-o", "cut", "--", program("page/crowd"), "stacks");
  const name = readdirSync(join(scratch, "cut")).find((file) => file.endsWith(".lz4"));
  const trace = join(scratch, "cut", name);
  truncateSync(trace, statSync(trace).size >> 1);
  const page = await open(t, writePage("cut"));
  await assertInEveryView(page, "events may be missing");
  await page.locator(".caveats summary").click();
  await shows(page, ".caveats li", json("summary", "cut").warnings[0]);
});

test("a program that allocates nothing has every view", async (t) => {
  heapledger("record", "-o", "empty", "--", program("page/crowd"), "0");
  await assertInEveryView(await open(t, writePage("empty", "--min-size", "1k")), "sizes from 1.00");
});

test("a program that could not be traced gets no figures and no clean bill", async (t) => {
  const record = () => heapledger("record", "-o", "untraced", "--", program("subjects/static"));
  assert.throws(record, { status: 3 });
  const page = await open(t, writePage("untraced"));
  await shows(page, "main", "nothing is known of its memory");
  assert.equal(await page.locator(".tiles, .finding.good").count(), 0);
});

test("a failure leaves an earlier report as it was", () => {
  const before = readFileSync(showcase);
  assert.throws(() => writePage("showcase", "--suppressions", "missing.supp"), /missing\.supp/);
  assert.deepEqual(readFileSync(showcase), before);
});
