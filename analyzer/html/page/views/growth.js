import { element } from "../base/dom.js";
import { report, summaryFinding } from "../base/report.js";
import { formatBytes, formatPlural, formatTime } from "../base/units.js";
import { holderSplit } from "../widgets/holders.js";
import { card, commandLine, lead, note } from "../widgets/parts.js";
import { siteList, siteRow } from "../widgets/sites.js";

const SPARK = { width: 180, height: 40 };

/** @param {number[]} values */
function sparkline(values) {
  const x = d3.scale
    .linear()
    .domain([0, values.length - 1])
    .range([0, SPARK.width]);
  const y = d3.scale
    .linear()
    .domain([0, d3.max(values) || 1])
    .range([SPARK.height - 1, 1]);
  /** @type {[number, number][]} */
  const points = values.map((value, i) => [x(i), y(value)]);
  const holder = element("span", {
    class: "spark",
    role: "img",
    "aria-label": "Live bytes over the run",
  });
  const svg = d3.select(holder).append("svg").attr(SPARK);
  svg.append("path").attr("d", d3.svg.area().y0(SPARK.height)(points));
  svg.append("path").attr({ class: "outline", d: d3.svg.line()(points) });
  return holder;
}

/**
 * @param {GrowthSite} site
 * @param {number} heaviest
 */
function growthRow(site, heaviest) {
  const { bytes, bytes_per_second: rate, start_ns: start, end_ns: end, live_bytes: live } = site;
  return siteRow(site, {
    figure: `+${formatBytes(bytes)}`,
    share: bytes / heaviest,
    color: "var(--series-1)",
    picture: sparkline(site.curve),
    facts: [
      rate > 0 && `${formatBytes(rate)}/s`,
      `from ${formatTime(start)} to ${formatTime(end)}`,
      live ? `${formatBytes(live)} live at the end` : "freed before the end",
      site.stacks > 1 && `the heaviest of ${formatPlural(site.stacks, "stack")}`,
      !!site.lost_bytes && `${formatBytes(site.lost_bytes)} lost`,
      site.root && `held by ${site.root.description}`,
    ],
    more: () => (site.holder_advice ? [note(site.holder_advice)] : holderSplit(site)),
  });
}

export function growthView() {
  const { sites } = report.growth;
  return [
    lead(summaryFinding("growth").text),
    note("A site grows if the least that it holds keeps rising, whether or not it is reachable."),
    sites.length > 0 &&
      card(
        "Growing sites",
        siteList(sites, (site) => growthRow(site, sites[0].bytes)),
      ),
    commandLine("growth"),
  ];
}
