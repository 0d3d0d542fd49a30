// Turns a tree of return addresses into a tree of functions, inlined ones included.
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

export class FlameModel {
  /**
   * @param {FlameData} data
   * @param {Direction} direction
   */
  constructor(data, direction) {
    this.data = data;
    /** @type {FlameBox} */
    this.root = { id: 0, name: "all", children: [], depth: 0, total: 0, start: 0 };
    /** Each comes after its parent. */
    this.boxes = [this.root];
    /** @type {Map<string, FlameBox>} */
    this.byPath = new Map();
    this.boxOfNode = [this.root];
    for (let i = 2; i < data.nodes.length; i += 2)
      this.boxOfNode.push(
        this.descend(this.boxOfNode[data.nodes[i]], data.nodes[i + 1], direction),
      );
  }

  /**
   * @param {FlameBox} from
   * @param {number} frame
   * @param {Direction} direction
   */
  descend(from, frame, direction) {
    if (frame === NO_FRAME) return this.childOf(from, undefined);
    const calls = direction === "top_down" ? callsAt(frame).toReversed() : callsAt(frame);
    return calls.reduce((box, call) => this.childOf(box, call), from);
  }

  /**
   * @param {FlameBox} parent
   * @param {Call | undefined} call
   */
  childOf(parent, call) {
    const path = `${parent.id} ${call?.identity}`;
    let box = this.byPath.get(path);
    if (!box) {
      const [id, name, depth] = [this.boxes.length, call?.name ?? "other", parent.depth + 1];
      box = { id, name, call, parent, children: [], depth, total: 0, start: 0 };
      this.byPath.set(path, box);
      this.boxes.push(box);
      parent.children.push(box);
    } else if (call && box.call && box.call.line !== call.line) {
      box.call = { ...call, line: 0 }; // It stands for calls on several lines.
    }
    return box;
  }

  /**
   * Sizes and places every box.
   * @param {Sums[]} lists They are added up.
   */
  weigh(lists) {
    for (const box of this.boxes) box.total = 0;
    for (const sums of lists)
      for (let i = 0; i < sums.length; i += 2) this.boxOfNode[sums[i]].total += sums[i + 1];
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
