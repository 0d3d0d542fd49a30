// The boxes of a flame graph: their sizes by the chosen values, and their places.
import { addedUp, sumOf } from "../base/numbers.js";
import { callsAt } from "../base/report.js";

/**
 * @typedef {object} FlameBox
 * @property {number} id
 * @property {string} name
 * @property {Call} [call] Missing for the root, and for what was too small to keep.
 * @property {number[]} [lines] If it makes its calls on several.
 * @property {FlameBox} [parent]
 * @property {FlameBox[]} children Heaviest first.
 * @property {number} depth
 * @property {number} total
 * @property {number} start The sum of all that lies to its left.
 */

const NO_FRAME = -1;
const NUMBERS_PER_BOX = 3;

export class FlameModel {
  /** @param {FlameData} data */
  constructor(data) {
    this.data = data;
    /** @type {FlameBox} */
    this.root = { id: 0, name: "all", children: [], depth: 0, total: 0, start: 0 };
    /** Each comes after its parent. */
    this.boxes = [this.root];
    for (let i = NUMBERS_PER_BOX; i < data.boxes.length; i += NUMBERS_PER_BOX)
      this.unpack(data.boxes.slice(i, i + NUMBERS_PER_BOX));
    for (const [id, ...lines] of data.lines) this.boxes[id].lines = lines.sort((a, b) => a - b);
  }

  /** @param {number[]} packed */
  unpack([parentId, frame, place]) {
    const call = frame === NO_FRAME ? undefined : callsAt(frame)[place];
    const parent = this.boxes[parentId];
    const [id, name, depth] = [this.boxes.length, call?.name ?? "other", parent.depth + 1];
    const box = { id, name, call, parent, children: [], depth, total: 0, start: 0 };
    this.boxes.push(box);
    parent.children.push(box);
  }

  /**
   * Sizes and places every box.
   * @param {Sums[]} lists They are added up.
   */
  weigh(lists) {
    const own = addedUp(lists, this.boxes.length);
    for (const box of this.boxes) box.total = own[box.id];
    for (const box of [...this.boxes].reverse()) if (box.parent) box.parent.total += box.total;
    this.boxes.forEach(placeChildren);
  }

  /** How much lies in boxes that stand for smaller calls. */
  foldedTotal() {
    return sumOf(this.boxes, (box) => (box.parent && !box.call ? box.total : 0));
  }
}

/** @param {FlameBox} box */
function placeChildren(box) {
  box.children.sort((a, b) => Number(!a.call) - Number(!b.call) || b.total - a.total);
  let start = box.start;
  for (const child of box.children) {
    child.start = start;
    start += child.total;
  }
}
