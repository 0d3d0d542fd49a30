// Investigations that must end at the cause, on programs whose faults are known.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { box, drag, finish, heapledger, json, MiB, open, press, program } from "./harness.mjs";
import { recordPage, run, scratch, shows, suggested, writePage } from "./harness.mjs";

after(finish);

const record = (name) => recordPage(name, "--", program("page/cases"), name);
const [build, spike] = [record("build"), record("spike")];

async function assertFindingsAreSummarys(page, ...args) {
  const tones = { trouble: /bad/, clear: /good/, unknown: /warn|unsure/ };
  for (const { text, status, doubts } of json("summary", ...args).findings) {
    const tone = await page
      .locator(".finding", { hasText: text.split(". ")[0] })
      .getAttribute("class");
    assert.match(tone, tones[status], text);
    if (doubts.every(({ routine }) => routine)) assert.doesNotMatch(tone, /warn/);
  }
}

test("a click anywhere on a spike that is not the peak shows its function", async (t) => {
  const page = await open(t, spike, "view=timeline");
  const [{ timeline, moments }] = JSON.parse(await page.locator("#data").textContent()).details;
  const { time } = moments.find(({ bytes }) => bytes >= 30 * MiB && bytes < 31 * MiB);
  const [start, end] = [timeline.times[0], timeline.times.at(-1)];
  const part = (time - start) / (end - start);
  const surface = await page.locator(".surface[width]").boundingBox();
  const click = (at) => page.mouse.click(surface.x + at, surface.y + surface.height - 5);
  const assertClickShowsSpike = async (at) => {
    await click(0);
    await box(page, "take_spike").waitFor({ state: "detached" });
    await click(at);
    await box(page, "take_spike").waitFor();
  };
  await assertClickShowsSpike(surface.width * part + 2);

  await drag(page, part - 0.1, part + 0.1);
  await press(page, "+", "+");
  const outline = await page.locator("path.layer").first().getAttribute("d");
  const points = outline
    .slice(1)
    .split("L")
    .map((point) => point.split(",").map(Number));
  const tops = points.filter(([, y]) => y < surface.height / 2).map(([x]) => x);
  await assertClickShowsSpike(Math.min(...tops));
  await assertClickShowsSpike(Math.min(Math.max(...tops), surface.width - 1));

  await press(page, "+", "+", "+");
  const zoomed = await page.locator("path.layer").first().getAttribute("d");
  await click(surface.width - 1);
  await click(0);
  assert.equal(await page.locator("path.layer").first().getAttribute("d"), zoomed);
});

test("the picker says who leaks, and every view follows the picked process", async (t) => {
  const page = await open(t, build, "view=leaks");
  await shows(page, "header", "All 4 processes");
  await shows(page, ".site", "lose_in_linker");
  await press(page, "p");
  await page.locator(".option", { hasText: "leaks 64 B" }).click();
  await shows(page, ".tile", "Lost64 B1 block");
  assert.equal(await page.locator(".site", { hasText: "lose_in_linker" }).count(), 0);
  const command = await page.locator(".command code").first().textContent();
  assert.equal(suggested(command).totals.lost.bytes, 64);
  await press(page, "1");
  await assertFindingsAreSummarys(page, "build", "--pid", command.split(" ").at(-1));
  await press(page, "3");
  await page.getByLabel("Lost").check();
  await shows(page, ".flame-detail", "64 B (100%)");
});

test("a process's name is a link, in a site and in a finding", async (t) => {
  const page = await open(t, build, "view=leaks");
  await page.locator(".site", { hasText: "lose_in_tool" }).getByRole("link").click();
  await shows(page, ".tile", "Lost64 B");
  await press(page, "p");
  await page.getByRole("button", { name: "All 4 processes" }).last().click();
  await press(page, "1");
  await page.locator(".finding p", { hasText: "resident" }).getByRole("link").first().click();
  await press(page, "6");
  await shows(page, ".site", "run_sparse");
});

test("the findings are summary's when a small process is nearly all free memory", async (t) => {
  const page = await open(t, build);
  await assertFindingsAreSummarys(page, "build");
  await page.locator(".finding.bad").getByRole("link", { name: "Resident →" }).click();
  await shows(page, ".card", /Who pins it.*run_sparse/);
  await shows(page, ".card", /Resident by site.*64\.0 KiB.*run_sparse/);
});

test("the findings are summary's when RSS grows through mmap", async (t) => {
  const page = await open(t, record("mappings"));
  await assertFindingsAreSummarys(page, "mappings");
  await page.locator(".finding.bad").getByRole("link", { name: "Growth →" }).click();
  await shows(page, ".site", /map_more.*mmap/);
  await press(page, "7");
  await page.getByLabel("At the end").check();
  await shows(page, ".card", /Every heap.*mmap100 MiB/);
});

test("a healthy program raises no warning", async (t) => {
  const page = await open(t, spike);
  await assertFindingsAreSummarys(page, "spike");
  assert.equal(await page.locator(".finding.warn, .finding.bad").count(), 0);
});

test("a global that is gone at exit is named, and the scan can be chosen", async (t) => {
  const page = await open(t, record("cache"), "view=growth");
  await shows(page, ".site", /open_session.*g_sessions/);
  await press(page, "4");
  assert.ok(await page.getByLabel("At the end").isChecked());
  assert.equal(await page.locator(".site", { hasText: "open_session" }).count(), 0);
  await page.getByLabel("At snapshot 1").check();
  await shows(page, ".site", /open_session.*g_sessions/);
  await shows(page, ".command", "leaks --limit 0 --at snapshot:1");
  await press(page, "6");
  assert.ok(await page.getByLabel("At snapshot 1").isChecked());
  await shows(page, ".card", /Resident by site.*open_session/);
});

test("with no scan, lost bytes are not known", async (t) => {
  const path = recordPage("unscanned", "--no-scan", "--", program("page/cases"), "names");
  const page = await open(t, path, "view=leaks");
  await shows(page, ".tile", "LostNot known");
  await shows(page, ".choice", "None was taken");
  await press(page, "3");
  await shows(page, ".choice", "PeakLiveAllocated");
});

test("a filter that hides the heads of leaks still shows what they hold", async (t) => {
  heapledger("record", "-o", "filtered", "--", program("page/showcase"), "name");
  const page = await open(t, writePage("filtered", "--min-size", "1k"), "view=leaks");
  await shows(page, ".card", /^Indirectly lost.*14\.6 KiB.*make_payload/);
});

test("a copied command gives the page's totals, with suppressions and after an exec", async (t) => {
  const script = `x=$(echo 1); exec "$0" names`;
  heapledger("record", "-o", "exec", "--", "sh", "-c", script, program("page/cases"));
  writeFileSync(join(scratch, "my rules.supp"), "leak:no_such_function\n");
  const page = await open(t, writePage("exec", "--suppressions", "my rules.supp"), "view=leaks");
  await press(page, "p");
  await page.locator(".option", { hasText: /^cases/ }).click();
  const [data] = JSON.parse(await page.locator("#data").textContent())
    .reports.slice(1)
    .filter(({ leaks }) => leaks[0].totals.lost.bytes > 300 * 1024);
  const leaks = suggested(await page.locator(".command code").first().textContent());
  assert.deepEqual(leaks.totals, data.leaks[0].totals);
  assert.equal(leaks.suppressions[0].pattern, "no_such_function");
  await press(page, "7");
  const categories = suggested(await page.locator(".command code").first().textContent());
  await shows(page, "h1", categories.finding);
});

const YAMA = "/proc/sys/kernel/yama/ptrace_scope";
const tracing = { skip: existsSync(YAMA) && Number(readFileSync(YAMA, "utf8")) > 1 };

/** Runs a command on a server that has no recorder. Returns the path of the report. */
async function serverPage(t, name, command, ...args) {
  const server = spawn(program("untraced/server"), args);
  t.after(() => server.kill());
  await once(server.stdout, "data");
  heapledger(...command, String(server.pid), "-o", name);
  return writePage(name);
}

test("a snapshot of an untraced process is given no history", tracing, async (t) => {
  const page = await open(t, await serverPage(t, "scanned", ["snapshot"]));
  await shows(page, ".tile", /Live at the snapshot[\d.]+ MiB/);
  assert.equal(await page.locator(".tile").count(), 2);
  for (const view of ["timeline", "flame", "categories"])
    await shows(await open(t, join(scratch, "scanned.html"), `view=${view}`), "main", "no history");
});

test("a heap that cannot be walked is not shown as empty", tracing, async (t) => {
  const page = await open(t, await serverPage(t, "corrupt", ["snapshot"], "corrupt"));
  await shows(page, ".tile", "Live at the snapshotNot known");
  await press(page, "4");
  await shows(page, ".tile", /^LostNot known/);
});

test("the time between attach and detach is not called the run", tracing, async (t) => {
  const page = await open(t, await serverPage(t, "attached", ["attach", "--for", "100ms"]));
  await shows(page, ".tile", /Recorded for.*ran on/);
});

function recordPython(name, code) {
  const python = run("python3", "-c", "import sys; print(sys.executable)").trim();
  heapledger("record", "-o", name, "--", python, "-Sc", code);
  return name;
}

test("the timeline says which moments a fold took", async (t) => {
  const churn = "from random import *; seed(1)\nfor n in range(1 << 19): bytes(randrange(4000))";
  heapledger("index", "--keep", "1M", recordPython("folded", churn));
  const page = await open(t, writePage("folded"), "view=timeline");
  await shows(page, ".note", /most moments before [\d.]+ m?s, whose events were folded/);
});

test("a Python's last scan is offered once", async (t) => {
  const page = await open(t, writePage(recordPython("python", "pass")), "view=resident");
  await shows(page, ".choice", "As Python shut down");
  const names = await page.locator(".choice label").allTextContents();
  assert.deepEqual(names, [...new Set(names)]);
  assert.ok(names.length > 0);
});
