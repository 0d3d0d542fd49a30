// The timeline: zooming, and picking a moment by pointer or keyboard.
import { element, onKeys, onWidth } from "../base/dom.js";
import { formatBytes, formatTime } from "../base/units.js";
import { pair } from "../widgets/parts.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import {
  drawAxes,
  drawFlags,
  drawScopes,
  drawSeries,
  pointsWithin,
  stackSeries,
} from "./layers.js";
import { momentName, nearestMoment, timelineSeries, valueAtMoment } from "./series.js";

const CHART_MARGIN = { top: 30, right: 22, bottom: 28, left: 68 };
const PLOT_HEIGHT = 230;
const HEADROOM = 1.05;
const SHORTEST_DRAG_PX = 6;
const SNAP_PX = 5;
const NARROWEST_NS = 1e4;

export class TimeChart {
  /**
   * @param {Details} details
   * @param {(index: number) => void} onPick
   */
  constructor({ timeline, moments, scopes }, onPick) {
    this.moments = moments;
    this.scopes = scopes;
    this.onPick = onPick;
    this.series = timelineSeries(timeline);
    this.whole = [
      timeline.times[0],
      Math.max(d3.max(timeline.times), timeline.times[0] + NARROWEST_NS),
    ];
    this.x = d3.scale.linear().domain(this.whole);
    /** @type {number | undefined} */
    this.picked = undefined;
    const range = { "aria-valuemin": 0, "aria-valuemax": moments.length - 1 };
    const attributes = { class: "time-chart", role: "slider", tabindex: 0, "aria-label": "Moment" };
    this.element = element("div", { ...attributes, ...range });
    this.svg = d3.select(this.element).append("svg");
    onWidth(this.element, () => this.draw());
    onKeys(this.element, this.keys());
  }

  keys() {
    return {
      ArrowLeft: () => this.pick((this.picked ?? 0) - 1),
      ArrowRight: () => this.pick((this.picked ?? 0) + 1),
      Home: () => this.pick(0),
      End: () => this.pick(this.moments.length - 1),
      "+": () => this.zoomBy(1 / 2),
      "=": () => this.zoomBy(1 / 2),
      "-": () => this.zoomBy(2),
      Escape: () => this.showRange(this.whole),
    };
  }

  /** @param {number} index */
  pick(index) {
    const moment = this.moments[index];
    if (!moment) return;
    const [from, to] = this.x.domain();
    this.picked = index;
    this.element.ariaValueNow = String(index);
    this.element.ariaValueText = `${momentName(moment)} ${formatTime(moment.time)}`.trim();
    if (moment.time < from || moment.time > to) this.zoomBy(1);
    else this.draw();
    this.onPick(index);
  }

  /**
   * Scales the range, and centres it on the picked moment as far as the ends allow.
   * @param {number} factor
   */
  zoomBy(factor) {
    const [[from, to], [start, end]] = [this.x.domain(), this.whole];
    const span = Math.min(Math.max((to - from) * factor, NARROWEST_NS), end - start);
    const left = Math.min(
      Math.max(this.moments[this.picked ?? 0].time - span / 2, start),
      end - span,
    );
    this.showRange([left, left + span]);
  }

  /** @param {number[]} range */
  showRange([from, to]) {
    this.x.domain([from, Math.max(to, from + NARROWEST_NS)]);
    this.draw();
  }

  draw() {
    if (!this.element.clientWidth) return;
    const { top, right, bottom, left } = CHART_MARGIN;
    const width = this.element.clientWidth - left - right;
    this.x.range([0, width]);
    this.svg.selectAll("*").remove();
    const plot = this.svg.append("g").attr("transform", `translate(${left},${top})`);
    this.drawPlot(plot, width);
    this.listen(plot.append("g").attr("class", "brush"));
    const lanes = plot.append("g").attr("transform", `translate(0,${PLOT_HEIGHT + bottom})`);
    this.svg.attr("height", top + PLOT_HEIGHT + bottom + drawScopes(lanes, this.scopes, this.x));
  }

  /**
   * @param {import("./layers.js").Group} plot
   * @param {number} width
   */
  drawPlot(plot, width) {
    const shapes = stackSeries(this.series);
    for (const shape of shapes) shape.points = pointsWithin(shape.points, this.x.domain());
    const highest = d3.max(shapes.flatMap(({ points }) => points.map(([, , top]) => top))) || 1;
    const y = d3.scale
      .linear()
      .domain([0, highest * HEADROOM])
      .range([PLOT_HEIGHT, 0]);
    drawAxes(plot, this.x, y);
    const clipped = plot.append("svg").attr({ width, height: PLOT_HEIGHT });
    for (const { series, points } of shapes) drawSeries(clipped, series, points, this.x, y);
    const ofKind = (/** @type {string[]} */ ...kinds) =>
      this.moments.filter(({ kind }) => kinds.includes(kind));
    drawFlags(plot, ofKind("mark", "snapshot"), this.x, [-CHART_MARGIN.top / 2, PLOT_HEIGHT]);
    drawFlags(plot, ofKind("peak"), this.x, [0, PLOT_HEIGHT]);
    clipped.append("line").attr({ class: "hover", y2: PLOT_HEIGHT, x1: -1, x2: -1 });
    if (this.picked === undefined) return;
    const at = Math.min(
      Math.max(this.x(this.moments[this.picked].time), -SNAP_PX),
      width + SNAP_PX,
    );
    clipped.append("line").attr({ class: "picked", x1: at, x2: at, y2: PLOT_HEIGHT });
  }

  /**
   * A drag zooms, and a click picks.
   * @param {import("./layers.js").Group} surface
   */
  listen(surface) {
    const brush = d3.svg.brush().x(this.x);
    brush.on("brushend", () => {
      const range = /** @type {number[]} */ (brush.extent());
      if (this.x(range[1]) - this.x(range[0]) >= SHORTEST_DRAG_PX) this.showRange(range);
      else this.pick(this.momentUnderPointer(surface));
      this.element.focus({ preventScroll: true });
    });
    surface.call(brush).selectAll("rect").attr("height", PLOT_HEIGHT);
    surface.on("mousemove", () => this.hover(this.moments[this.momentUnderPointer(surface)]));
    surface.on("mouseleave", () => this.hover(undefined));
  }

  /** @param {import("./layers.js").Group} surface */
  momentUnderPointer(surface) {
    const [pointer] = d3.mouse(surface.node());
    return nearestMoment(
      this.moments,
      this.x.invert(pointer),
      this.x.invert(SNAP_PX) - this.x.invert(0),
    );
  }

  /** @param {PageMoment | undefined} moment */
  hover(moment) {
    const at = moment ? this.x(moment.time) : -1;
    this.svg.select(".hover").attr({ x1: at, x2: at });
    if (!moment) return hideTooltip();
    const rows = this.series
      .filter(({ kind, shown }) => shown && kind !== "highest")
      .map((series) => pair(series.color, series.name, formatBytes(valueAtMoment(series, moment))));
    const title = element("b", {}, `${formatTime(moment.time)} ${momentName(moment)}`);
    showTooltip(/** @type {MouseEvent} */ (d3.event), [title, ...rows]);
  }
}
