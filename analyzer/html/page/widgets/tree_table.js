// A table whose rows fold, with the keys of a tree.
import { element, fill, onKeys } from "../base/dom.js";
import { table } from "./parts.js";

/** @import { Child } from "../base/dom.js" */

/**
 * @typedef {object} TreeRow
 * @property {Child[]} cells
 * @property {TreeRow[]} children
 * @property {boolean} open
 */

/** @typedef {{row: TreeRow, depth: number, parent?: TreeRow}} ShownRow */

/**
 * @param {TreeRow[]} rows
 * @param {number} depth
 * @param {TreeRow} [parent]
 * @returns {ShownRow[]}
 */
function unfolded(rows, depth, parent) {
  return rows.flatMap((row) => [
    { row, depth, parent },
    ...(row.open ? unfolded(row.children, depth + 1, row) : []),
  ]);
}

class TreeTable {
  /**
   * @param {string} label
   * @param {string[]} headings
   * @param {TreeRow[]} roots
   */
  constructor(label, headings, roots) {
    this.label = label;
    this.headings = headings;
    this.roots = roots;
    this.element = element("div", "tree");
    this.draw(roots[0]);
  }

  /**
   * @param {TreeRow} current The row that Tab reaches.
   * @returns {HTMLElement | undefined} Its element.
   */
  draw(current) {
    const shown = unfolded(this.roots, 0);
    const cells = shown.map(({ row }) => row.cells);
    fill(this.element, table(this.headings, cells));
    const grid = /** @type {HTMLTableElement} */ (this.element.querySelector("table"));
    Object.assign(grid, { role: "treegrid", ariaLabel: this.label });
    const lines = [...grid.tBodies[0].rows];
    lines.forEach((line, i) => this.equip(line, shown[i], shown[i].row === current));
    return lines.find((line) => line.tabIndex === 0);
  }

  /**
   * @param {HTMLElement} line
   * @param {ShownRow} shown
   * @param {boolean} current
   */
  equip(line, { row, depth, parent }, current) {
    const folds = row.children.length > 0;
    const toggle = () => {
      row.open = !row.open;
      this.draw(row)?.focus();
    };
    line.tabIndex = current ? 0 : -1;
    line.ariaLevel = String(depth + 1);
    line.style.setProperty("--depth", String(depth));
    if (folds) line.ariaExpanded = String(row.open);
    if (folds) line.addEventListener("click", toggle);
    onKeys(line, {
      ArrowDown: () => focusIfAny(line.nextElementSibling),
      ArrowUp: () => focusIfAny(line.previousElementSibling),
      ArrowRight: () => folds && !row.open && toggle(),
      ArrowLeft: () => (folds && row.open ? toggle() : parent && this.draw(parent)?.focus()),
      Enter: () => folds && toggle(),
    });
  }
}

/** @param {Element | null} target */
function focusIfAny(target) {
  if (target instanceof HTMLElement) target.focus();
}

/**
 * @param {string} label
 * @param {string[]} headings As for a plain table.
 * @param {TreeRow[]} roots
 */
export function treeTable(label, headings, roots) {
  return new TreeTable(label, headings, roots).element;
}
