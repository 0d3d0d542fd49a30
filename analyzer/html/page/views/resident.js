import { element } from "../base/dom.js";
import { partFor, report } from "../base/report.js";
import { formatAmount, formatBytes } from "../base/units.js";
import { ledgerBar, ledgerTable } from "../widgets/ledger.js";
import { pageMap } from "../widgets/page_map.js";
import { card, commandLine, lead, leftOut, note } from "../widgets/parts.js";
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

/** @param {ProcessSummary} process */
export function residentView(process) {
  const fragmentation = partFor(report.fragmentation, process);
  if (!fragmentation) return [leftOut(process)];
  const map = fragmentation.page_map;
  return [
    lead(fragmentation.finding),
    adviceCard(fragmentation),
    element("div", "columns", ledgerCard(fragmentation), pinningCard(fragmentation)),
    map.strips.length > 0 && card("The heap's pages", pageMap(map)),
    commandLine("fragmentation", process),
  ];
}
