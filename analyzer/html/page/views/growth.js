import { element, polyline, shape } from "../base/dom.js";
import { mostOf, Scale } from "../base/numbers.js";
import { reportsOf } from "../base/report.js";
import { formatBytes, formatPlural, formatTime } from "../base/units.js";
import { commandLine, leftOut } from "../widgets/commands.js";
import { holderFact, holderSplit } from "../widgets/holders.js";
import { judgedLead } from "../widgets/judgement.js";
import { card, note } from "../widgets/parts.js";
import { siteList, siteRow } from "../widgets/sites.js";

const SPARK = { width: 180, height: 40 };

/** @param {number[]} values */
function sparkline(values) {
  const x = new Scale([0, Math.max(values.length - 1, 1)], [0, SPARK.width]);
  const y = new Scale([0, mostOf(values) || 1], [SPARK.height - 1, 1]);
  const points = values.map((value, i) => [x.pixel(i), y.pixel(value)]);
  const area = [[0, SPARK.height], ...points, [SPARK.width, SPARK.height]];
  const svg = shape("svg", SPARK, polyline("", area), polyline("outline", points));
  const attributes = { class: "spark", role: "img", "aria-label": "Live bytes over the run" };
  return element("span", attributes, svg);
}

/**
 * @param {GrowthSite} site
 * @param {number} heaviest
 */
function growthRow(site, heaviest) {
  const { bytes, rate, start_ns: start, end_ns: end, live_bytes: live } = site;
  return siteRow(site, {
    figure: `+${formatBytes(bytes)}`,
    share: bytes / heaviest,
    color: "var(--series-1)",
    picture: sparkline(site.curve),
    facts: [
      rate,
      `from ${formatTime(start)} to ${formatTime(end)}`,
      live ? `${formatBytes(live)} live at the end` : "freed before the end",
      site.stacks > 1 && `the heaviest of ${formatPlural(site.stacks, "stack")}`,
      !!site.lost_bytes && `${formatBytes(site.lost_bytes)} lost`,
      holderFact(site),
    ],
    more: () => (site.holder_advice ? [note(site.holder_advice)] : holderSplit(site)),
  });
}

/** @param {Subject} subject */
export function growthView(subject) {
  const growth = reportsOf(subject)?.growth;
  if (!growth) return [leftOut(subject.process)];
  const { sites } = growth;
  const rows = siteList(sites, (site) => growthRow(site, sites[0].bytes));
  return [
    ...judgedLead(growth),
    note("A site grows if the least that it holds keeps rising, whether or not it is reachable."),
    sites.length > 0 && card("Growing sites", rows),
    commandLine("growth", subject.isWhole ? undefined : subject.process),
  ];
}
