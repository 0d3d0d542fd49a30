import { element } from "../base/dom.js";
import { detailsOf, processOf, processTitle, report } from "../base/report.js";
import { formatAmount, formatBytes, formatPlural } from "../base/units.js";
import { holderPath, holderSplit, holderTree } from "../widgets/holders.js";
import { card, commandLine, lead, note, table, tile } from "../widgets/parts.js";
import { siteList, siteRow, unlisted } from "../widgets/sites.js";

/** @type {Record<Verdict, {label: string, tone: string, meaning?: string}>} */
const VERDICTS = {
  lost: { label: "Lost", tone: "bad", meaning: "Nothing points to these blocks any more." },
  indirect: { label: "Indirectly lost", tone: "bad" },
  possible: {
    label: "Possibly lost",
    tone: "warn",
    meaning: "Only pointers into their middle were found, or some roots could not be seen.",
  },
  unchecked: { label: "Unchecked", tone: "", meaning: "No scan judged these blocks." },
  reachable: { label: "Reachable", tone: "", meaning: "Still allocated, and still pointed to." },
};

/**
 * @param {Amount} total
 * @param {Site[]} sites
 */
function unlistedNote(total, sites) {
  const rest = unlisted(total, sites);
  return rest.blocks > 0 && note(`Smaller sites have another ${formatAmount(rest)}.`);
}

/** @param {LeakSite} site */
function holdings({ holds = [], held_bytes: bytes = 0, held_blocks: blocks = 0 }) {
  if (!blocks) return [];
  const row = (/** @type {Site} */ held) =>
    siteRow(held, {
      figure: formatBytes(held.bytes),
      share: held.bytes / bytes,
      color: "var(--bad)",
      facts: [formatPlural(held.blocks, "block")],
    });
  const title = element("h3", {}, "Indirectly lost with it");
  return [title, siteList(holds, row), unlistedNote({ bytes, blocks }, holds)];
}

/** @param {LeakSite} site */
function leakDetails(site) {
  const retainers = detailsOf(processOf(site.upid))?.retainers;
  const path = site.root && retainers && holderPath(retainers, site);
  const why = path ? [element("h3", {}, "The path that carries most of it"), path] : [];
  return [...holderSplit(site), ...why, ...holdings(site)];
}

/** @param {LeakSite} site */
function weightOf(site) {
  return site.bytes + (site.held_bytes ?? 0);
}

/**
 * @param {LeakSite} site
 * @param {number} heaviest
 */
function leakRow(site, heaviest) {
  const { bytes, blocks, held_bytes = 0, held_blocks = 0, root, runtime, verdict } = site;
  const held = formatAmount({ bytes: held_bytes, blocks: held_blocks });
  return siteRow(site, {
    figure: formatBytes(weightOf(site)),
    share: weightOf(site) / heaviest,
    color: `var(--${VERDICTS[verdict].tone || "accent"})`,
    facts: [
      held_blocks
        ? `${formatAmount({ bytes, blocks })}, holding ${held}`
        : formatPlural(blocks, "block"),
      root && `held by ${root.description}`,
      runtime && element("span", "badge", "runtime"),
    ],
    more: () => leakDetails(site),
  });
}

/** @param {Verdict} verdict */
function verdictCard(verdict) {
  const { label, meaning } = VERDICTS[verdict];
  const sites = report.leaks.sites.filter((site) => site.verdict === verdict);
  // Indirect sites are under the lost ones that hold them.
  if (!sites.length || verdict === "indirect") return undefined;
  return card(
    element("span", {}, label, element("span", "aside", meaning)),
    siteList(sites, (site) => leakRow(site, weightOf(sites[0]))),
    unlistedNote(report.leaks.totals[verdict], sites),
  );
}

/** @param {Verdict} verdict */
function verdictTile(verdict) {
  const { bytes, blocks } = report.leaks.totals[verdict];
  const { label, tone } = VERDICTS[verdict];
  if (verdict === "unchecked" && !blocks) return undefined;
  return tile(label, formatBytes(bytes), formatPlural(blocks, "block"), blocks ? tone : "");
}

function suppressionCard() {
  const { suppressions, suppressed } = report.leaks;
  const rows = suppressions.map((rule) => [
    element("code", {}, rule.pattern),
    rule.origin,
    rule.used ? formatAmount(rule) : "unused",
  ]);
  const title = `Suppressed: ${formatAmount(suppressed)}`;
  return rows.length > 0 && card(title, table(["Pattern", "From", ">Hides"], rows));
}

/** @param {ProcessSummary} process */
function holderCard(process) {
  const retainers = detailsOf(process)?.retainers;
  if (!retainers?.tree.length) return undefined;
  return card(
    `Who keeps what alive in ${processTitle(process)}`,
    note("A holder retains all that would be lost without it."),
    holderTree(retainers),
    commandLine("graph --retainers", process),
  );
}

/** @param {ProcessSummary} process */
export function leaksView(process) {
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICTS));
  return [
    lead(report.leaks.finding),
    element("div", "tiles", verdicts.map(verdictTile)),
    ...verdicts.map(verdictCard),
    holderCard(process),
    suppressionCard(),
    commandLine("leaks --limit 0"),
  ];
}
