import { element } from "../base/dom.js";
import { detailsOf } from "../base/report.js";
import { formatBytes, formatCount, formatPercent } from "../base/units.js";
import { momentSwitch } from "../widgets/moment_switch.js";
import { card, meter, note } from "../widgets/parts.js";
import { stackLine, unlisted } from "../widgets/sites.js";
import { treeTable } from "../widgets/tree_table.js";

/** @import { TreeRow } from "../widgets/tree_table.js" */

/**
 * @param {import("../base/dom.js").Child} label
 * @param {Amount} amount
 * @param {number} whole
 * @param {number} [highest]
 * @returns {TreeRow}
 */
function amountRow(label, { bytes, blocks }, whole, highest) {
  const figures = [formatBytes(bytes), meter(bytes, whole), formatPercent(bytes, whole)];
  const most = highest !== undefined && formatBytes(highest);
  return { cells: [label, ...figures, formatCount(blocks), most], children: [], open: false };
}

/**
 * Puts a category's own blocks under it: directly, or in a row beside its subcategories.
 * @param {TreeRow} row
 * @param {Category} category
 * @param {number} whole
 */
function addOwnBlocks(row, { sites, shallow_bytes: bytes, shallow_blocks: blocks }, whole) {
  const rows = sites.map((site) => amountRow(stackLine(site.stack, site.origin), site, whole));
  const rest = unlisted({ bytes, blocks }, sites);
  if (rest.blocks) rows.push(amountRow(element("span", "dim", "Smaller sites"), rest, whole));
  row.open = row.children.length > 0;
  if (!row.open) row.children = rows;
  else if (blocks)
    row.children.push({ ...amountRow("Other", { bytes, blocks }, whole), children: rows });
}

/** @param {Categories} result */
function categoryCards({ categories, live_bytes: whole }) {
  /** @type {TreeRow[][]} The children of the latest row at each depth, after the roots. */
  const levels = [[]];
  const rows = categories.map(({ name, depth, deep_bytes, deep_blocks, peak_bytes }) => {
    const deep = { bytes: deep_bytes, blocks: deep_blocks };
    const row = amountRow(element("b", {}, name), deep, whole, peak_bytes);
    levels[depth].push(row);
    levels[depth + 1] = row.children;
    return row;
  });
  if (!rows.length) return [];
  rows.forEach((row, i) => addOwnBlocks(row, categories[i], whole));
  rows[0].open = true;
  const headings = ["Category", ">Live", "", ">Share", ">Blocks", ">Its own peak"];
  const finer = note(
    "For a finer tree, give --rules a file, or name categories with heapledger.h.",
  );
  return [card(null, treeTable("Categories", headings, levels[0]), finer)];
}

/** @param {ProcessSummary} process */
export function categoriesView(process) {
  return momentSwitch("categories", detailsOf(process)?.categories, process, categoryCards);
}
