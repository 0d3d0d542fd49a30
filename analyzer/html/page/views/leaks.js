import { element } from "../base/dom.js";
import { processOf, reportsOf, sourceKey } from "../base/report.js";
import { formatAmount, formatBytes, formatPlural } from "../base/units.js";
import { commandLine, leftOut } from "../widgets/commands.js";
import { holderFact, holderPath, holderSplit, holderTree } from "../widgets/holders.js";
import { judgedLead } from "../widgets/judgement.js";
import { card, note, table, tile } from "../widgets/parts.js";
import { resultSwitch } from "../widgets/result_switch.js";
import { siteList, siteRow, unlisted } from "../widgets/sites.js";

/** @type {Record<Verdict, {label: string, tone: string, meaning: string}>} */
const VERDICTS = {
  lost: { label: "Lost", tone: "bad", meaning: "Nothing points to these blocks any more." },
  indirect: {
    label: "Indirectly lost",
    tone: "bad",
    meaning: "Held only by lost blocks that are not listed here.",
  },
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

/**
 * @param {LeakSite} site
 * @param {Leaks} leaks
 */
function leakDetails(site, leaks) {
  const own = leaks.at
    ? leaks
    : reportsOf({ process: processOf(site.upid), isWhole: false })?.leaks[0];
  const retainers = own?.retainers;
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
 * @param {Leaks} leaks
 */
function leakRow(site, heaviest, leaks) {
  const { bytes, blocks, held_bytes = 0, held_blocks = 0, type, cycle, runtime, verdict } = site;
  const held = formatAmount({ bytes: held_bytes, blocks: held_blocks });
  return siteRow(site, {
    figure: formatBytes(weightOf(site)),
    share: weightOf(site) / heaviest,
    color: `var(--${VERDICTS[verdict].tone || "accent"})`,
    facts: [
      held_blocks
        ? `${formatAmount({ bytes, blocks })}, holding ${held}`
        : formatPlural(blocks, "block"),
      type && element("span", {}, "of type ", element("code", {}, type)),
      cycle && element("span", {}, "a cycle through ", element("code", {}, cycle.join(", "))),
      holderFact(site),
      runtime && element("span", "badge", "runtime"),
    ],
    more: () => leakDetails(site, leaks),
  });
}

/**
 * Indirect sites are under the lost ones that hold them, unless a filter hides those.
 * @param {Leaks} leaks
 * @param {Verdict} verdict
 */
function sitesWithVerdict({ sites }, verdict) {
  const key = (/** @type {Site} */ site) => `${site.upid} ${sourceKey(site)}`;
  const held = new Set(
    verdict === "indirect" ? sites.flatMap(({ holds = [] }) => holds.map(key)) : [],
  );
  return sites.filter((site) => site.verdict === verdict && !held.has(key(site)));
}

/**
 * @param {Leaks} leaks
 * @param {Verdict} verdict
 */
function verdictCard(leaks, verdict) {
  const { label, meaning } = VERDICTS[verdict];
  const sites = sitesWithVerdict(leaks, verdict);
  if (!sites.length) return undefined;
  return card(
    element("span", {}, label, element("span", "aside", meaning)),
    siteList(sites, (site) => leakRow(site, weightOf(sites[0]), leaks)),
    verdict !== "indirect" && unlistedNote(leaks.totals[verdict], sites),
  );
}

/**
 * @param {Leaks} leaks
 * @param {Verdict} verdict
 */
function verdictTile(leaks, verdict) {
  const { bytes, blocks } = leaks.totals[verdict];
  const { label, tone } = VERDICTS[verdict];
  if (verdict === "unchecked" && !blocks) return undefined;
  if (!blocks && !leaks.has_verdicts) return tile(label, "Not known", "no scan judged the blocks");
  return tile(label, formatBytes(bytes), formatPlural(blocks, "block"), blocks ? tone : "");
}

/** @param {Leaks} leaks */
function suppressionCard({ suppressions, suppressed }) {
  const rows = suppressions.map((rule) => [
    element("code", {}, rule.pattern),
    rule.origin,
    rule.used ? formatAmount(rule) : "unused",
  ]);
  const title = `Suppressed: ${formatAmount(suppressed)}`;
  return rows.length > 0 && card(title, table(["Pattern", "From", ">Hides"], rows));
}

/**
 * @param {Retainers | undefined} retainers
 * @param {HTMLElement} command
 */
function holderCard(retainers, command) {
  if (!retainers?.tree.length) return undefined;
  const meaning = note("A holder retains all that would be lost without it.");
  return card("Who keeps what alive", meaning, holderTree(retainers), command);
}

/**
 * @param {Leaks} leaks
 * @param {string} at The option that chooses their scan, if one is needed.
 * @param {ProcessSummary} [process]
 */
function leakCards(leaks, at, process) {
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICTS));
  const tiles = verdicts.map((verdict) => verdictTile(leaks, verdict));
  return [
    ...judgedLead(leaks),
    element("div", "tiles", tiles),
    ...verdicts.map((verdict) => verdictCard(leaks, verdict)),
    suppressionCard(leaks),
    commandLine(`leaks --limit 0${at}`, process),
    holderCard(leaks.retainers, commandLine(`graph --retainers${at}`, process)),
  ];
}

/** @param {Leaks} leaks */
function scanName({ kind, number }) {
  return kind === "snapshot" ? `At snapshot ${number}` : kind ? "At the end" : "None was taken";
}

/** @param {Subject} subject */
export function leaksView(subject) {
  const results = reportsOf(subject)?.leaks;
  if (!results) return [leftOut(subject.process)];
  const [usual] = results;
  const scans =
    "Each process is judged at its last scan. Pick one for its other scans and its holders.";
  if (subject.isWhole) return [note(scans), ...leakCards(usual, "")];
  return resultSwitch(results, {
    key: "scan",
    label: "Scan",
    usual,
    nameOf: scanName,
    render: (leaks) =>
      leakCards(leaks, leaks === usual ? "" : ` --at ${leaks.at}`, subject.process),
  });
}
