// Draws a flame graph, root at the top, and moves through it by pointer and keyboard.
import { cssPercent, element, fill, onKeys, onWidth } from "../base/dom.js";
import { labelWidth } from "../base/labels.js";
import { mostOf, sumOf } from "../base/numbers.js";
import { note, seriesColor } from "../widgets/parts.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";

/** @import { FlameBox, FlameModel } from "./model.js" */

const FLAME_ROW_PX = 22;
const FLAME_SHADES = 5;
const ROWS_AHEAD = 24; // Deeper rows are drawn as the reader nears them.
const ROWS_ABOVE_ZOOM = 2;
const NARROWEST_BOX_PX = 2;
const NARROWEST_LABEL_PX = 28;

/** @type {Map<string, string>} */
const moduleColors = new Map();

/** @param {string} module */
function moduleColor(module) {
  if (!moduleColors.has(module)) moduleColors.set(module, seriesColor(moduleColors.size));
  return moduleColors.get(module) ?? "";
}

/**
 * A number below FLAME_SHADES that tells most neighbouring functions apart.
 * @param {string} name
 */
function functionShade(name) {
  return sumOf(name, (letter) => letter.charCodeAt(0)) % FLAME_SHADES;
}

/**
 * Where room is short, the namespaces go first.
 * @param {string} name
 * @param {number} pixels
 */
function boxLabel(name, pixels) {
  if (pixels < NARROWEST_LABEL_PX) return "";
  const parts = name.split("::");
  while (parts.length > 1 && labelWidth(`${parts.join("::")} `, "code") > pixels) parts.shift();
  return parts.join("::");
}

export class FlameChart {
  /**
   * @param {FlameModel} model
   * @param {(box: FlameBox) => HTMLElement[]} describe
   * @param {(box: FlameBox) => void} onZoom
   */
  constructor(model, describe, onZoom) {
    this.onZoom = onZoom;
    this.model = model;
    this.describe = describe;
    this.zoomed = this.selected = model.root;
    /** @type {Set<FlameBox> | undefined} */
    this.matches = undefined;
    this.rows = element("div", "rows");
    const attributes = { class: "flame", role: "tree", tabindex: 0, "aria-label": "Flame graph" };
    this.element = element("div", attributes, this.rows);
    this.detail = element("div", { class: "flame-detail", "aria-live": "polite" });
    this.width = 0;
    this.drawnDepth = 0;
    onWidth(this.element, () => {
      this.draw();
      this.showCallees(this.zoomed);
    });
    this.listen();
  }

  listen() {
    this.element.addEventListener("scroll", () => this.drawIfNear());
    this.rows.addEventListener("click", (event) => this.zoom(this.boxUnder(event)));
    this.rows.addEventListener("mouseleave", hideTooltip);
    this.rows.addEventListener("mousemove", (event) => {
      const box = this.boxUnder(event);
      if (box) showTooltip(event, this.describe(box));
      else hideTooltip();
    });
    onKeys(this.element, {
      ArrowUp: () => this.select(this.selected.parent),
      ArrowDown: () => this.select(this.selected.children.find((child) => child.total)),
      ArrowLeft: () => this.select(this.neighbour(-1)),
      ArrowRight: () => this.select(this.neighbour(1)),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(this.model.root),
    });
  }

  /** @param {MouseEvent} event */
  boxUnder({ target }) {
    const id = target instanceof HTMLElement ? target.dataset.box : undefined;
    return id === undefined ? undefined : this.model.boxes[Number(id)];
  }

  /** @param {number} step */
  neighbour(step) {
    const row = this.model.boxes.filter((box) => box.total && box.depth === this.selected.depth);
    row.sort((a, b) => a.start - b.start);
    return row[row.indexOf(this.selected) + step];
  }

  /** @param {FlameBox} box */
  elementOf(box) {
    return this.rows.querySelector(`#box-${box.id}`);
  }

  /**
   * Zooms to it if it is not in sight.
   * @param {FlameBox | undefined} box
   */
  select(box) {
    if (!box) return;
    if (!this.elementOf(box)) return this.zoom(box);
    this.elementOf(this.selected)?.removeAttribute("aria-selected");
    this.selected = box;
    this.showSelected();
    this.drawIfNear();
    this.elementOf(box)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {FlameBox | undefined} box */
  zoom(box) {
    if (!box) return;
    this.zoomed = this.selected = box;
    this.draw();
    this.showCallees(box);
    this.onZoom(box);
  }

  /**
   * Scrolls a box near the top, unless it is in the upper half already.
   * @param {FlameBox} box
   */
  showCallees({ depth }) {
    const { scrollTop, clientHeight } = this.element;
    const top = depth * FLAME_ROW_PX - scrollTop;
    if (top < 0 || top > clientHeight / 2)
      this.element.scrollTop = (depth - ROWS_ABOVE_ZOOM) * FLAME_ROW_PX;
  }

  /**
   * Goes to a box that may be anywhere, and brings the whole graph into the window.
   * @param {FlameBox | undefined} box
   */
  reveal(box) {
    if (!box) return;
    this.selected = box;
    this.draw();
    if (!this.elementOf(box)) this.zoom(box);
    this.showCallees(box);
    this.element.scrollIntoView({ block: "nearest" });
  }

  showSelected() {
    this.elementOf(this.selected)?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", `box-${this.selected.id}`);
    fill(this.detail, this.describe(this.selected));
  }

  /**
   * Shows a model that is new, or was weighed again.
   * @param {FlameModel} model
   * @param {FlameBox | undefined} zoomed
   */
  show(model, zoomed) {
    this.model = model;
    this.selected = this.zoomed = zoomed?.total ? zoomed : model.root;
    this.draw();
  }

  /** The deepest row that is in sight, or would be with the selected one at the top. */
  neededDepth() {
    const top = Math.max(this.element.scrollTop / FLAME_ROW_PX, this.selected.depth);
    return Math.ceil(top + innerHeight / FLAME_ROW_PX);
  }

  drawIfNear() {
    if (this.neededDepth() > this.drawnDepth) this.draw();
  }

  draw() {
    this.width = this.element.clientWidth;
    this.drawnDepth = this.neededDepth() + ROWS_AHEAD;
    const boxes = this.boxesInSight();
    const near = boxes.filter((box) => box.depth <= this.drawnDepth);
    const deepest = mostOf(boxes, (box) => box.depth) || 1;
    this.rows.style.height = `${(deepest + 1) * FLAME_ROW_PX}px`;
    fill(this.rows, near.length ? near.map((box) => this.drawBox(box)) : note("Nothing to show."));
    this.element.classList.toggle("searching", Boolean(this.matches));
    this.showSelected();
  }

  boxesInSight() {
    if (!this.zoomed.total || !this.width) return [];
    const smallest = (this.zoomed.total * NARROWEST_BOX_PX) / this.width;
    const boxes = [this.zoomed];
    for (const box of boxes) boxes.push(...box.children.filter((child) => child.total >= smallest));
    for (let box = this.zoomed.parent; box; box = box.parent) boxes.unshift(box);
    return boxes;
  }

  /** @param {FlameBox} box */
  drawBox(box) {
    const { start, total, depth } = this.zoomed;
    const width = Math.min(box.total / total, 1);
    const drawn = element("div", {
      id: `box-${box.id}`,
      role: "treeitem",
      "aria-level": box.depth + 1,
      "aria-label": box.name,
      "data-box": box.id,
    });
    drawn.textContent = boxLabel(box.name, width * this.width);
    drawn.classList.toggle("above", box.depth < depth);
    drawn.classList.toggle("other", !box.call && box.depth > 0);
    drawn.classList.toggle("match", this.matches?.has(box) ?? false);
    drawn.style.left = cssPercent(Math.max(box.start - start, 0) / total);
    drawn.style.width = cssPercent(width);
    drawn.style.top = `${box.depth * FLAME_ROW_PX}px`;
    if (!box.call || box.call.runtime) return drawn;
    drawn.style.setProperty("--hue", moduleColor(box.call.module));
    drawn.style.setProperty("--shade", String(functionShade(box.name)));
    return drawn;
  }
}
