// The first view: what looks wrong, worst first, each with a way to its evidence.
import { element } from "../base/dom.js";
import { goTo, placeLink } from "../base/place.js";
import { detailsOf, hasManyProcesses, partFor, processTitle, report } from "../base/report.js";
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
import { ledgerBar, ledgerTable } from "../widgets/ledger.js";
import { card, leftOut, sentences, tile } from "../widgets/parts.js";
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
  sudden: "killed, or crashed",
  running: "still running",
  unknown: "its end is not recorded",
};

const TONES = { trouble: "bad", unknown: "unsure", clear: "good" };

/** @param {Finding} finding */
function findingRow({ command, text, status, doubts, upid }) {
  const [view, label] = EVIDENCE[command];
  const href = placeLink(upid ? { view, process: upid } : { view });
  const link = element("a", { href }, `${label} →`);
  const words = status === "unknown" ? `${text} ${doubts[0].remedy}` : text;
  return element("div", `finding ${TONES[status]}`, element("p", {}, sentences(words)), link);
}

function findingsCard() {
  return card(null, report.findings.map(findingRow));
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
    tile("Peak resident", formatBytes(process.peak_resident_bytes), "as the kernel counts it"),
    tile("Peak heap", formatBytes(process.peak_bytes), `at ${formatTime(process.peak_ns)}`),
    report.notable_mappers.includes(process.upid) &&
      tile("Peak mapped", formatBytes(process.mmap.peak_bytes), "not malloc: see --heap mmap"),
    tile("Live at the end", formatBytes(process.live_bytes), formatPlural(live, "block")),
    tile(
      "Allocations",
      formatCount(allocations),
      `${formatBytes(allocated)}, ${formatPercent(temporary, allocations)} temporary`,
    ),
    tile(
      "Ran for",
      formatTime(process.end_ns - process.start_ns),
      `${ENDINGS[process.ending]} ${process.exit_status ?? ""}`,
    ),
  ]);
}

/** @param {Details} details */
function overviewCard(details) {
  const chart = new TimeChart({ ...details, scopes: [] }, (moment) =>
    goTo({ view: "timeline", moment }),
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

/**
 * Its figures are all zero, which would pass for measurements.
 * @param {ProcessSummary} process
 */
function untracedView(process) {
  const text = `${processTitle(process)} could not be recorded, so nothing is known of its memory.`;
  return [card(null, element("p", {}, text)), hasManyProcesses() && findingsCard()];
}

/** @param {ProcessSummary} process */
export function findingsView(process) {
  if (process.ending === "untraced") return untracedView(process);
  const details = detailsOf(process);
  const fragmentation = partFor(report.fragmentation, process);
  const ledger =
    fragmentation &&
    card(ledgerTitle(fragmentation), ledgerBar(fragmentation), ledgerTable(fragmentation));
  return [
    findingsCard(),
    hasManyProcesses() && element("h2", {}, processTitle(process)),
    processTiles(process),
    details ? overviewCard(details) : leftOut(process),
    element("div", "columns", details && peakCard(details), ledger),
  ];
}
