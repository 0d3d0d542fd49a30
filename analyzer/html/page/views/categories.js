// Which part of the program owns the memory, and which heap it is on.
import { element } from "../base/dom.js";
import { detailsOf } from "../base/report.js";
import { formatBytes, formatCount, formatPercent } from "../base/units.js";
import { peakMoment } from "../timeline/series.js";
import { commandLine, leftOut } from "../widgets/commands.js";
import { lead } from "../widgets/judgement.js";
import { card, meter, note } from "../widgets/parts.js";
import { hasHistory, largestNote, noHistory } from "../widgets/processes.js";
import { resultSwitch } from "../widgets/result_switch.js";
import { stackLine, unlisted, wholeStack } from "../widgets/sites.js";
import { treeTable } from "../widgets/tree_table.js";

/** @import { TreeRow } from "../widgets/tree_table.js" */

const AMOUNT_HEADINGS = [">Live", "", ">Share", ">Blocks"];

/**
 * @param {import("../base/dom.js").Child} label
 * @param {Amount} amount
 * @param {number} whole
 * @returns {TreeRow}
 */
function amountRow(label, { bytes, blocks }, whole) {
  const figures = [formatBytes(bytes), meter(bytes, whole), formatPercent(bytes, whole)];
  return { cells: [label, ...figures, formatCount(blocks)], children: [], open: false };
}

/**
 * @param {Site} site
 * @param {number} whole
 */
function openableSite(site, whole) {
  const stack = wholeStack(site);
  const children = stack ? [{ cells: [stack], children: [], open: false }] : [];
  return { ...amountRow(stackLine(site), site, whole), children };
}

/**
 * Puts a category's own blocks under it: directly, or in a row beside its subcategories.
 * @param {TreeRow} row
 * @param {Category} category
 * @param {number} whole
 */
function addOwnBlocks(row, { sites, shallow_bytes: bytes, shallow_blocks: blocks }, whole) {
  /** @type {TreeRow[]} */
  const rows = sites.map((site) => openableSite(site, whole));
  const rest = unlisted({ bytes, blocks }, sites);
  if (rest.blocks) rows.push(amountRow(element("span", "dim", "Smaller sites"), rest, whole));
  row.open = row.children.length > 0;
  if (!row.open) row.children = rows;
  else if (blocks)
    row.children.push({ ...amountRow("Other", { bytes, blocks }, whole), children: rows });
}

/** @param {Categories} result */
function categoryCard({ categories, live_bytes: whole }) {
  /** @type {TreeRow[][]} The children of the latest row at each depth, after the roots. */
  const levels = [[]];
  const rows = categories.map(({ name, depth, deep_bytes, deep_blocks, peak_bytes }) => {
    const deep = { bytes: deep_bytes, blocks: deep_blocks };
    const row = amountRow(element("b", {}, name), deep, whole);
    row.cells.push(formatBytes(peak_bytes));
    levels[depth].push(row);
    levels[depth + 1] = row.children;
    return row;
  });
  if (!rows.length) return undefined;
  rows.forEach((row, i) => addOwnBlocks(row, categories[i], whole));
  rows[0].open = true;
  const headings = ["Category", ...AMOUNT_HEADINGS, ">Its own peak"];
  const finer = note(
    "For a finer tree, give --rules a file, or name categories with heapledger.h.",
  );
  return card(null, treeTable("Categories", headings, levels[0]), finer);
}

/**
 * Worth a card only where there are more heaps than malloc's.
 * @param {Categories} result
 * @param {ProcessSummary} process
 */
function heapCard({ graph: { nodes }, at }, process) {
  const top = nodes.find(({ path }) => path === "heaps");
  const under = (/** @type {GraphNode} */ parent) =>
    nodes.filter((node) => node.parent === parent.id && node.size);
  if (!top || under(top).length < 2) return undefined;
  /** @type {(node: GraphNode) => TreeRow} */
  const row = (node) => ({
    ...amountRow(node.name, { bytes: node.size, blocks: node.blocks }, top.size),
    children: under(node).map(row),
  });
  return card(
    "Every heap",
    note("A pool's blocks are counted in the pool, and again in the memory that backs it."),
    treeTable("Heaps", ["Heap", ...AMOUNT_HEADINGS], under(top).map(row)),
    commandLine(`graph --at ${at}`, process),
  );
}

/** @param {Subject} subject */
export function categoriesView(subject) {
  const { process } = subject;
  if (!hasHistory(process)) return [largestNote(subject), noHistory(process)];
  const results = detailsOf(process)?.categories;
  if (!results) return [leftOut(process)];
  const view = resultSwitch(results, {
    key: "at",
    label: "Moment",
    usual: results[peakMoment(results)],
    nameOf: ({ moment }) => `At ${moment}`,
    render: (result) => [
      lead(result.finding),
      categoryCard(result),
      commandLine(`categories --at ${result.at}`, process),
      heapCard(result, process),
    ],
  });
  return [largestNote(subject), ...view];
}
