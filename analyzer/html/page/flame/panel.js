// A flame graph with its controls: direction and search.
import { button, element, fill, onKeys } from "../base/dom.js";
import { placeValue, remember } from "../base/place.js";
import { callPlace } from "../base/report.js";
import { formatPercent } from "../base/units.js";
import { choice, searchBox } from "../widgets/choice.js";
import { note } from "../widgets/parts.js";
import { FlameChart } from "./chart.js";
import { FlameModel } from "./model.js";
import { searchFlames } from "./search.js";

/** @import { FlameBox } from "./model.js" */
/** @import { Bounds } from "./search.js" */

/**
 * @typedef {object} FlameValues What the widths stand for.
 * @property {(weights: Weights) => Sums[]} sums
 * @property {boolean} [isTimed] They are those of a moment.
 * @property {(value: number) => string} format
 */

/** @type {[Direction, string][]} */
const FLAME_DIRECTIONS = [
  ["top_down", "Top down"],
  ["bottom_up", "Bottom up"],
];

const TERMS_LISTED = 4;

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
    this.query = placeValue("search") ?? "";
    this.model = new FlameModel(details[direction]);
    this.chart = new FlameChart(
      this.model,
      (box) => this.describe(box),
      ({ id }) => remember({ zoom: id || undefined }),
    );
    this.found = element("output", "found");
    this.terms = element("ul", "terms");
    this.folded = note();
    const { element: graph, detail } = this.chart;
    this.element = element(
      "div",
      {},
      this.toolbar(direction, control),
      this.terms,
      detail,
      graph,
      this.folded,
    );
    this.show(values);
  }

  /**
   * @param {Direction} direction
   * @param {HTMLElement} [control]
   */
  toolbar(direction, control) {
    const search = searchBox("Search functions, files, modules", this.query, (text) => {
      this.query = text;
      remember({ search: text || undefined });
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
    remember({ direction, zoom: undefined });
    this.model = new FlameModel(this.details[direction]);
    this.show(this.values);
  }

  /** @param {FlameValues} values */
  show(values) {
    this.values = values;
    this.model.weigh(values.sums(this.model.data));
    this.highlight();
    this.chart.show(this.model, this.model.boxes[Number(placeValue("zoom"))]);
    const folded = this.model.foldedTotal();
    const share = formatPercent(folded, this.model.root.total);
    this.folded.hidden = !folded;
    this.folded.textContent = `${share} is in stacks whose last calls are too small to keep, and end in “other”.`;
  }

  highlight() {
    const found = this.query
      ? searchFlames(this.model, this.details.terms, this.values, this.query)
      : undefined;
    const isPlain = !found || (found.least === found.most && found.boxes.size > 0);
    const items = (isPlain ? [] : found.named.slice(0, TERMS_LISTED)).map((term) =>
      element("li", {}, element("b", {}, this.spellBounds(term)), element("code", {}, term.name)),
    );
    this.found.textContent = found ? this.spellFound(found) : "";
    this.chart.matches = found?.boxes;
    fill(this.terms, items);
  }

  /** @param {ReturnType<typeof searchFlames>} found */
  spellFound(found) {
    if (!found.most) return "No match";
    if (!found.least && !found.named.length)
      return "No match, unless it is too small for this page";
    return `${this.spellBounds(found)} matches${found.boxes.size ? "" : ", all of it in “other”"}`;
  }

  /** @param {Bounds} bounds */
  spellBounds({ least, most }) {
    const [low, high] = [least, most].map(this.values.format);
    return low === high ? this.share(least) : `${low} to ${high}`;
  }

  selectNextMatch() {
    const matches = [...(this.chart.matches ?? [])].sort((a, b) => b.total - a.total);
    this.chart.reveal(matches[(matches.indexOf(this.chart.selected) + 1) % matches.length]);
  }

  /** @param {number} value */
  share(value) {
    return `${this.values.format(value)} (${formatPercent(value, this.model.root.total)})`;
  }

  /**
   * The name comes last, since it may be very long.
   * @param {FlameBox} box
   */
  describe({ name, call, lines, parent, total }) {
    const places = call ? new Set([callPlace(call, lines), call.module]) : [];
    const where =
      parent && !call ? "calls too small to keep" : [...places].filter(Boolean).join(" · ");
    return [
      element("div", {}, element("b", {}, this.share(total)), element("span", "aside", where)),
      element("code", {}, call?.fullName ?? name),
    ];
  }
}
