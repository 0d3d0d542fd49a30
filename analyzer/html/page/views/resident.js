import { element } from "../base/dom.js";
import { reportsOf } from "../base/report.js";
import { formatAmount, formatBytes } from "../base/units.js";
import { commandLine, leftOut } from "../widgets/commands.js";
import { judgedLead } from "../widgets/judgement.js";
import { ledgerBar, ledgerTable } from "../widgets/ledger.js";
import { pageMap } from "../widgets/page_map.js";
import { card, note } from "../widgets/parts.js";
import { largestNote } from "../widgets/processes.js";
import { resultSwitch } from "../widgets/result_switch.js";
import { siteList, siteRow } from "../widgets/sites.js";

/** @param {Fragmentation} fragmentation */
export function ledgerTitle({ moment, measured }) {
  const how = element(
    "span",
    `badge ${measured ? "good" : "warn"}`,
    measured ? "measured" : "estimated",
  );
  return element("span", {}, `Resident memory ${moment.description} `, how);
}

/** @param {Fragmentation} fragmentation */
function ledgerCard(fragmentation) {
  const { untouched_bytes: untouched, swapped_bytes: swapped } = fragmentation;
  return card(
    ledgerTitle(fragmentation),
    ledgerBar(fragmentation),
    ledgerTable(fragmentation),
    untouched > 0 && note(`Live but never touched, so not resident: ${formatBytes(untouched)}.`),
    swapped > 0 && note(`Swapped out: ${formatBytes(swapped)}.`),
  );
}

/** @param {Fragmentation} fragmentation */
function adviceCard({ advice }) {
  const items = advice.map(({ bytes, text }) =>
    element(
      "div",
      "advice",
      element("b", "toned good", `−${formatBytes(bytes)}`),
      element("p", {}, text),
    ),
  );
  const meaning = note("By about how much RSS would fall. Remedies overlap: do not add them up.");
  return advice.length > 0 && card("What would help", meaning, items);
}

/**
 * @param {PinningSite} site
 * @param {number} heaviest
 */
function pinningRow(site, heaviest) {
  return siteRow(site, {
    figure: formatBytes(site.pinned_bytes),
    share: site.pinned_bytes / heaviest,
    color: "var(--series-4)",
    facts: [`pinned by ${formatAmount(site)}`],
  });
}

/** @param {Fragmentation} fragmentation */
function pinningCard({ pinning }) {
  const rows = siteList(pinning, (site) => pinningRow(site, pinning[0].pinned_bytes));
  const meaning = note("Free memory that stays resident on, or beneath, each site's live blocks.");
  return pinning.length > 0 && card("Who pins it", meaning, rows);
}

/** @param {Fragmentation} fragmentation */
function residentSiteCard({ resident_sites: sites }) {
  const rows = siteList(sites, (site) =>
    siteRow(site, {
      figure: formatBytes(site.resident_bytes),
      share: site.resident_bytes / sites[0].resident_bytes,
      color: "var(--series-0)",
      facts: [`of ${formatAmount(site)}`],
    }),
  );
  const meaning = note("How much of each site's live blocks is in RAM.");
  return sites.length > 0 && card("Resident by site", meaning, rows);
}

/**
 * @param {Fragmentation} fragmentation
 * @param {ProcessSummary} process
 */
function residentCards(fragmentation, process) {
  const { page_map: map, at } = fragmentation;
  return [
    ...judgedLead(fragmentation),
    adviceCard(fragmentation),
    element("div", "columns", ledgerCard(fragmentation), pinningCard(fragmentation)),
    residentSiteCard(fragmentation),
    map.strips.length > 0 && card("The heap's pages", pageMap(map)),
    commandLine(at ? `fragmentation --at ${at}` : "fragmentation", process),
  ];
}

/** @param {Subject} subject */
export function residentView(subject) {
  const { process } = subject;
  const results = reportsOf({ process, isWhole: false })?.fragmentation;
  if (!results?.length) return [leftOut(process)];
  const view = resultSwitch(results, {
    key: "scan",
    label: "Scan",
    usual: results[0],
    nameOf: ({ moment: { description }, measured }) =>
      description[0].toUpperCase() + description.slice(1) + (measured ? "" : ", with no scan"),
    render: (fragmentation) => residentCards(fragmentation, process),
  });
  return [largestNote(subject), ...view];
}
