// The first view: what looks wrong, worst first, each with a way to its evidence.
import { element } from "../base/dom.js";
import { goTo, placeLink } from "../base/place.js";
import { hasManyProcesses, partFor, processTitle, report, summaryFinding } from "../base/report.js";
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
import { siteList, siteRow, stackLine } from "../widgets/sites.js";
import { ledgerTitle } from "./resident.js";

/**
 * @typedef {object} Finding
 * @property {string} tone One of FINDING_TONES.
 * @property {string} text
 * @property {[view: string, label: string]} link
 * @property {Site} [site] The one most to blame.
 */

const FINDING_TONES = ["bad", "warn", "", "good"];

const ENDINGS = {
  exit: "exited with status",
  exec: "became another program",
  stopped: "recording stopped early",
  untraced: "could not be recorded",
  sudden: "killed, or crashed",
  running: "still running",
  unknown: "its end is not recorded",
};

/** @returns {Finding} */
function leakFinding() {
  const { finding, totals, sites } = report.leaks;
  const leaks = totals.lost.blocks + totals.indirect.blocks > 0;
  const unsure =
    report.incomplete ||
    totals.unchecked.blocks > 0 ||
    sites.some(({ reason }) => reason === "unseen_roots");
  const tone = leaks ? "bad" : unsure ? "" : "good";
  return { tone, text: finding, link: ["leaks", "Leaks"], site: leaks ? sites[0] : undefined };
}

/** @returns {Finding} */
function growthFinding() {
  const { text, trouble_bytes: trouble } = summaryFinding("growth");
  const { finding, sites } = report.growth;
  const tone = trouble ? "warn" : sites.length || report.incomplete ? "" : "good";
  const evidence = text.startsWith(finding) ? { text: finding, site: sites[0] } : { text };
  return { tone, ...evidence, link: ["growth", "Growth"] };
}

/**
 * @param {Fragmentation} fragmentation
 * @returns {Finding}
 */
function residentFinding({ finding, healthy, pinning }) {
  const tone = healthy ? "good" : pinning.length ? "warn" : "";
  return { tone, text: finding, link: ["resident", "Resident"] };
}

/** @param {Finding} finding */
function findingRow({ tone, text, link: [view, label], site }) {
  const link = element("a", { href: placeLink({ view }) }, `${label} →`);
  return element(
    "div",
    `finding ${tone}`,
    element("p", {}, sentences(text)),
    link,
    site && stackLine(site.stack),
  );
}

/** @param {Fragmentation | undefined} fragmentation */
function findingsCard(fragmentation) {
  const findings = [leakFinding(), growthFinding()];
  if (fragmentation) findings.push(residentFinding(fragmentation));
  findings.sort((a, b) => FINDING_TONES.indexOf(a.tone) - FINDING_TONES.indexOf(b.tone));
  return card(null, findings.map(findingRow));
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
    process.mmap.peak_bytes > process.peak_bytes &&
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

/** @param {Profile} profile */
function overviewCard(profile) {
  const chart = new TimeChart({ ...profile, scopes: [] }, (moment) =>
    goTo({ view: "timeline", moment }),
  );
  const legend = new TimeLegend(chart);
  return card("Memory over time", chart.element, legend.element);
}

/** @param {Profile} profile */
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
  return [card(null, element("p", {}, text)), hasManyProcesses() && findingsCard(undefined)];
}

/** @param {ProcessSummary} process */
export function findingsView(process) {
  if (process.ending === "untraced") return untracedView(process);
  const profile = partFor(report.profiles, process);
  const fragmentation = partFor(report.fragmentation, process);
  const ledger =
    fragmentation &&
    card(ledgerTitle(fragmentation), ledgerBar(fragmentation), ledgerTable(fragmentation));
  return [
    findingsCard(fragmentation),
    hasManyProcesses() && element("h2", {}, processTitle(process)),
    processTiles(process),
    profile ? overviewCard(profile) : leftOut(process),
    element("div", "columns", profile && peakCard(profile), ledger),
  ];
}
