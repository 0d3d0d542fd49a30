// The first view: what looks wrong, worst first, each with a way to its evidence.
import { element } from "../base/dom.js";
import { goTo, placeLink } from "../base/place.js";
import { detailsOf, processes, reportsOf } from "../base/report.js";
import {
  formatBytes,
  formatCount,
  formatPercent,
  formatPlural,
  formatTime,
} from "../base/units.js";
import { TimeChart } from "../timeline/chart.js";
import { TimeLegend } from "../timeline/legend.js";
import { peakMoment } from "../timeline/series.js";
import { leftOut } from "../widgets/commands.js";
import { sentences, toneOf } from "../widgets/judgement.js";
import { ledgerBar, ledgerTable } from "../widgets/ledger.js";
import { card, note, table, tile } from "../widgets/parts.js";
import {
  noHistory,
  peakHeap,
  peakResident,
  processBadges,
  processesByConcern,
  processLink,
} from "../widgets/processes.js";
import { siteList, siteRow } from "../widgets/sites.js";
import { ledgerTitle } from "./resident.js";

/** The view that has each finding's evidence, and its label. */
const EVIDENCE = {
  leaks: ["leaks", "Leaks"],
  growth: ["growth", "Growth"],
  fragmentation: ["resident", "Resident"],
};

const ENDINGS = {
  exit: "exited with status",
  exec: "became another program",
  stopped: "recording stopped early",
  untraced: "could not be recorded",
  scanned: "only its snapshot is recorded",
  sudden: "killed, or crashed",
  running: "still running",
  unknown: "its end is not recorded",
  detached: "then it ran on, unrecorded",
};

const PROCESSES_AT_FIRST = 8;

/** @param {Finding[]} findings */
function findingsCard(findings) {
  const told = new Set();
  const rows = findings.map((finding) => {
    const { command, text, doubts, upid } = finding;
    const [view, label] = EVIDENCE[command];
    const link = placeLink(upid ? { view, process: upid } : { view }, `${label} →`);
    const remedy = toneOf(finding) === "warn" && !told.has(doubts[0].remedy) && doubts[0].remedy;
    told.add(remedy);
    const words = element("p", {}, sentences(remedy ? `${text} ${remedy}` : text));
    return element("div", `finding ${toneOf(finding)}`, words, link);
  });
  return card(null, rows);
}

function processesCard() {
  const rows = processesByConcern()
    .slice(0, PROCESSES_AT_FIRST)
    .map((process) => [
      element("span", "who", processLink(process), processBadges(process)),
      element("code", { class: "cut dim", title: process.command }, process.command),
      peakResident(process),
      peakHeap(process),
    ]);
  const others = processes.length - rows.length;
  return card(
    "Processes",
    table(["Process", "Command", ">Peak resident", ">Peak heap"], rows),
    others > 0 && note(`Press p for the other ${formatCount(others)}.`),
  );
}

/** @param {ProcessSummary} process */
function residentTile(process) {
  return tile("Peak resident", peakResident(process), "as the kernel counts it");
}

/** @param {ProcessSummary} process */
function snapshotTiles(process) {
  const live = process.lacks_blocks
    ? ["Not known", "its heap could not be walked"]
    : [formatBytes(process.live_bytes), formatPlural(process.live_blocks, "block")];
  return element(
    "div",
    "tiles",
    residentTile(process),
    tile("Live at the snapshot", live[0], live[1]),
  );
}

/** @param {ProcessSummary} process */
function processTiles(process) {
  const {
    allocations,
    allocated_bytes: allocated,
    temporary_allocations: temporary,
    live_blocks: live,
  } = process;
  return element("div", "tiles", [
    residentTile(process),
    tile("Peak heap", formatBytes(process.peak_bytes), `at ${formatTime(process.peak_ns)}`),
    process.maps_much &&
      tile("Peak mapped", formatBytes(process.mmap.peak_bytes), "not malloc: see --heap mmap"),
    tile("Live at the end", formatBytes(process.live_bytes), formatPlural(live, "block")),
    tile(
      "Allocations",
      formatCount(allocations),
      `${formatBytes(allocated)}, ${formatPercent(temporary, allocations)} temporary`,
    ),
    tile(
      process.joined_late ? "Recorded for" : "Ran for",
      formatTime(process.end_ns - process.start_ns),
      `${ENDINGS[process.ending]} ${process.exit_status ?? ""}`,
    ),
  ]);
}

/** @param {Details} details */
function overviewCard(details) {
  const chart = new TimeChart(
    { ...details, scopes: [] },
    {
      onPick: (moment) => goTo({ view: "timeline", moment, range: chart.spellRange() }),
    },
  );
  const legend = new TimeLegend(chart);
  return card("Memory over time", chart.element, legend.element);
}

/** @param {Details} details */
function peakCard({ peak_sites: sites, moments }) {
  const whole = moments[peakMoment(moments)].bytes;
  const row = (/** @type {Site} */ site) =>
    siteRow(site, {
      figure: formatBytes(site.bytes),
      share: site.bytes / whole,
      facts: [formatPercent(site.bytes, whole), formatPlural(site.blocks, "block")],
    });
  return sites.length > 0 && card("Largest at the peak", siteList(sites, row));
}

/** @param {ProcessSummary} process */
function processCards(process) {
  if (process.ending === "untraced") return [noHistory(process)];
  const details = detailsOf(process);
  const fragmentation = reportsOf({ process, isWhole: false })?.fragmentation?.[0];
  const ledger =
    fragmentation &&
    card(ledgerTitle(fragmentation), ledgerBar(fragmentation), ledgerTable(fragmentation));
  if (process.ending === "scanned") return [snapshotTiles(process), ledger, noHistory(process)];
  return [
    processTiles(process),
    details ? overviewCard(details) : leftOut(process),
    element("div", "columns", details && peakCard(details), ledger),
  ];
}

/** @param {Subject} subject */
export function findingsView(subject) {
  const { process, isWhole } = subject;
  const findings = reportsOf(subject)?.findings;
  return [
    findings && (isWhole || process.ending !== "untraced") && findingsCard(findings),
    isWhole && processesCard(),
    isWhole && element("h2", {}, "The largest: ", processLink(process)),
    ...processCards(process),
  ];
}
