// A flame graph with its controls: direction and search.
import { button, element, onKeys } from "../base/dom.js";
import { placeValue, remember } from "../base/place.js";
import { callPlace } from "../base/report.js";
import { formatPercent } from "../base/units.js";
import { choice, searchBox } from "../widgets/choice.js";
import { note } from "../widgets/parts.js";
import { FlameChart } from "./chart.js";
import { FlameModel } from "./model.js";

/** @import { FlameBox } from "./model.js" */

/**
 * @typedef {object} FlameValues What the widths stand for.
 * @property {(data: FlameData) => Sums[]} sums
 * @property {(value: number) => string} format
 */

/** @type {[Direction, string][]} */
const FLAME_DIRECTIONS = [
  ["top_down", "Top down"],
  ["bottom_up", "Bottom up"],
];

export class FlamePanel {
  /**
   * @param {Details} details
   * @param {FlameValues} values
   * @param {HTMLElement} [control] One more for its toolbar.
   */
  constructor(details, values, control) {
    /** @type {Direction} */
    const direction = placeValue("direction") === "bottom_up" ? "bottom_up" : "top_down";
    this.details = details;
    this.values = values;
    this.query = "";
    this.model = new FlameModel(details[direction]);
    this.chart = new FlameChart(this.model, (box) => this.describe(box));
    this.found = element("output", "found");
    this.folded = note();
    const { element: graph, detail } = this.chart;
    this.element = element("div", {}, this.toolbar(direction, control), detail, graph, this.folded);
    this.show(values);
  }

  /**
   * @param {Direction} direction
   * @param {HTMLElement} [control]
   */
  toolbar(direction, control) {
    const search = searchBox("Search functions, files, modules", (text) => {
      this.query = text;
      this.highlight();
      this.chart.draw();
    });
    onKeys(search, { Enter: () => this.selectNextMatch() });
    const turn = choice("Direction", FLAME_DIRECTIONS, direction, (chosen) => this.turn(chosen));
    const reset = button("", "Reset zoom", () => this.chart.zoom(this.model.root));
    return element("div", "toolbar", control, turn, reset, search, this.found);
  }

  /** @param {Direction} direction */
  turn(direction) {
    remember({ direction });
    this.model = new FlameModel(this.details[direction]);
    this.show(this.values);
  }

  /** @param {FlameValues} values */
  show(values) {
    this.values = values;
    this.model.weigh(values.sums(this.model.data));
    this.highlight();
    this.chart.show(this.model);
    const folded = this.model.foldedTotal();
    const share = formatPercent(folded, this.model.root.total);
    this.folded.hidden = !folded;
    this.folded.textContent = `${share} is in stacks whose last calls are too small to keep, and end in “other”.`;
  }

  highlight() {
    const { boxes, total } = this.model.search(this.query);
    const bound = this.model.foldedTotal() && total < this.model.root.total ? "At least " : "";
    const found = boxes.size ? `${bound}${this.share(total)} matches` : "No match";
    this.found.textContent = this.query && found;
    this.chart.matches = this.query ? boxes : undefined;
  }

  selectNextMatch() {
    const matches = [...(this.chart.matches ?? [])].sort((a, b) => b.total - a.total);
    this.chart.select(matches[(matches.indexOf(this.chart.selected) + 1) % matches.length]);
  }

  /** @param {number} value */
  share(value) {
    return `${this.values.format(value)} (${formatPercent(value, this.model.root.total)})`;
  }

  /** @param {FlameBox} box */
  describe({ name, call, parent, total }) {
    const places = call ? new Set([callPlace(call), call.module]) : [];
    const where =
      parent && !call ? "calls too small to keep" : [...places].filter(Boolean).join(" · ");
    return [
      element("b", {}, this.share(total)),
      element("code", {}, call?.fullName ?? name),
      element("span", "dim", where),
    ];
  }
}
