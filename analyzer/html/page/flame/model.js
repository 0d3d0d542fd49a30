// The boxes of a flame graph: their sizes by the chosen values, their places, and searching.
import { callsAt } from "../base/report.js";

/**
 * @typedef {object} FlameBox
 * @property {number} id
 * @property {string} name
 * @property {Call} [call] Missing for the root, and for what was too small to keep.
 * @property {FlameBox} [parent]
 * @property {FlameBox[]} children Heaviest first.
 * @property {number} depth
 * @property {number} total
 * @property {number} start The sum of all that lies to its left.
 */

const NO_FRAME = -1;
const NUMBERS_PER_BOX = 4;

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
  }

  /** @param {number[]} packed */
  unpack([parentId, frame, place, severalLines]) {
    const first = frame === NO_FRAME ? undefined : callsAt(frame)[place];
    const call = first && severalLines ? { ...first, line: 0 } : first;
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
    for (const box of this.boxes) box.total = 0;
    for (const sums of lists)
      for (let i = 0; i < sums.length; i += 2) this.boxes[sums[i]].total += sums[i + 1];
    for (const box of [...this.boxes].reverse()) if (box.parent) box.parent.total += box.total;
    this.boxes.forEach(placeChildren);
  }

  /**
   * The boxes whose function, file or module has the text, and how much lies in or under them.
   * @param {string} text In lower case.
   */
  search(text) {
    const has = (/** @type {Call} */ { fullName, file, module }) =>
      [fullName, file, module].some((part) => part.toLowerCase().includes(text));
    const boxes = new Set(
      this.boxes.filter((box) => text && box.total && box.call && has(box.call)),
    );
    const covered = new Set();
    let total = 0;
    for (const box of this.boxes) {
      const inside = covered.has(box.parent);
      if (boxes.has(box) && !inside) total += box.total;
      if (boxes.has(box) || inside) covered.add(box);
    }
    return { boxes, total };
  }

  /** How much lies in boxes that stand for smaller calls. */
  foldedTotal() {
    return d3.sum(this.boxes, (box) => (box.parent && !box.call ? box.total : 0));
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
