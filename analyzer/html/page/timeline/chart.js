// The timeline: zooming, and picking a moment by pointer or keyboard.
import { element, fill, onKeys, onWidth, shape } from "../base/dom.js";
import { clamp, itemsAround, mostOf, Scale } from "../base/numbers.js";
import { formatBytes, formatTime } from "../base/units.js";
import { pair } from "../widgets/parts.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { laneShapes } from "./lanes.js";
import { axisShapes, flagShapes, seriesShapes, stackSeries } from "./layers.js";
import { heapCurve, momentName, momentUnder, timelineSeries, valueAtMoment } from "./series.js";

const CHART_MARGIN = { top: 38, right: 30, bottom: 28, left: 68 };
const PLOT_HEIGHT = innerHeight < 800 ? 150 : 222; // A low window needs room for the flame graph.
const HEADROOM = 1.05;
const SHORTEST_DRAG_PX = 6;
const OUT_OF_SIGHT_PX = 5;
const NARROWEST_NS = 1e4;

/**
 * @typedef {object} ChartSettings
 * @property {number} [picked] The index of a moment.
 * @property {string | null} [range] As spellRange() gives it.
 * @property {(index: number) => void} onPick
 * @property {() => void} [onRange]
 */

export class TimeChart {
  /**
   * @param {Details} details
   * @param {ChartSettings} settings
   */
  constructor({ timeline, moments, scopes }, settings) {
    this.moments = moments;
    this.scopes = scopes;
    this.settings = settings;
    this.picked = settings.picked;
    this.series = timelineSeries(timeline);
    this.curve = heapCurve(timeline);
    const [start] = timeline.times;
    this.whole = [start, Math.max(mostOf(timeline.times), start + NARROWEST_NS)];
    const [from, to] = settings.range?.split("-").map(Number) ?? [];
    this.range = from < to ? this.fitted(from, to - from) : this.whole;
    this.x = this.y = new Scale([0, 1], [0, 1]);

    this.surface = shape("rect", { class: "surface", height: PLOT_HEIGHT });
    this.dragged = shape("rect", { class: "dragged", height: PLOT_HEIGHT, width: 0 });
    this.hovered = shape("line", { class: "hover", y2: PLOT_HEIGHT, x1: -1, x2: -1 });
    this.plot = shape("g");
    this.lanes = shape("svg");
    const { top, bottom, left } = CHART_MARGIN;
    const inner = shape("g", { transform: `translate(${left},${top})` }, this.plot, this.surface);
    const limits = { "aria-valuemin": 0, "aria-valuemax": moments.length - 1 };
    const attributes = { class: "time-chart", role: "slider", tabindex: 0, "aria-label": "Moment" };
    const svg = shape("svg", { height: top + PLOT_HEIGHT + bottom }, inner);
    this.slider = element("div", { ...attributes, ...limits }, svg);
    this.element = element("div", {}, this.slider, element("div", "lanes", this.lanes));
    onWidth(this.slider, () => this.draw());
    onKeys(this.slider, this.keys());
    this.listen();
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

  /** A drag zooms, and a click picks. */
  listen() {
    /** @type {number | undefined} */
    let pressedAt;
    this.surface.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      pressedAt = this.pixelOf(event);
      this.surface.setPointerCapture(event.pointerId);
    });
    this.surface.addEventListener("pointermove", (event) => this.hover(event, pressedAt));
    this.surface.addEventListener("pointerleave", () => this.hover());
    this.surface.addEventListener("lostpointercapture", () => (pressedAt = undefined));
    this.surface.addEventListener("pointerup", (event) => {
      if (pressedAt !== undefined) this.release(pressedAt, this.pixelOf(event));
    });
  }

  /**
   * @param {number} pressedAt
   * @param {number} releasedAt
   */
  release(pressedAt, releasedAt) {
    const ends = [pressedAt, releasedAt].sort((a, b) => a - b);
    this.hover();
    this.slider.focus({ preventScroll: true });
    if (ends[1] - ends[0] >= SHORTEST_DRAG_PX) this.showRange(ends.map((end) => this.x.value(end)));
    else this.pick(momentUnder(this.moments, this.curve, releasedAt, this), false);
  }

  /** @param {MouseEvent} event */
  pixelOf({ clientX }) {
    return clamp(clientX - this.surface.getBoundingClientRect().left, 0, this.x.pixels[1]);
  }

  /**
   * @param {number} index
   * @param {boolean} mayPan To bring it into sight. A click must not move what is under the pointer.
   */
  pick(index, mayPan = true) {
    const moment = this.moments[index];
    if (!moment) return;
    const [from, to] = this.range;
    const start = moment.time - (to - from) / 2;
    this.picked = index;
    if (mayPan && (moment.time < from || moment.time > to))
      this.showRange([start, start + to - from]);
    else this.drawPlot();
    this.settings.onPick(index);
  }

  /**
   * Scales the range about the picked moment if that is in sight, and else about its middle.
   * @param {number} factor
   */
  zoomBy(factor) {
    const [from, to] = this.range;
    const time = this.moments[this.picked ?? -1]?.time;
    const pivot = time >= from && time <= to ? time : (from + to) / 2;
    const stretch = Math.max(factor, NARROWEST_NS / (to - from));
    this.showRange([from, to].map((end) => pivot + (end - pivot) * stretch));
  }

  /**
   * The nearest range that lies within the run.
   * @param {number} from
   * @param {number} length
   */
  fitted(from, length) {
    const [start, end] = this.whole;
    const span = clamp(Math.ceil(length), NARROWEST_NS, end - start);
    const left = clamp(Math.floor(from), start, end - span);
    return [left, left + span];
  }

  /** @param {number[]} range */
  showRange([from, to]) {
    this.range = this.fitted(from, to - from);
    this.draw();
    this.settings.onRange?.();
  }

  /** Unless it is the whole run. */
  spellRange() {
    return this.range.every((end, i) => end === this.whole[i]) ? undefined : this.range.join("-");
  }

  draw() {
    const { left, right } = CHART_MARGIN;
    if (!this.slider.clientWidth) return;
    this.x = new Scale(this.range, [0, this.slider.clientWidth - left - right]);
    this.drawPlot();
    const { shapes, height } = laneShapes(this.scopes, this.x);
    this.lanes.setAttribute("height", String(height));
    fill(this.lanes, shape("g", { transform: `translate(${left},0)` }, shapes));
  }

  drawPlot() {
    const [x, width] = [this.x, this.x.pixels[1]];
    const shown = stackSeries(this.series).map(({ series, points }) => ({
      series,
      points: itemsAround(points, ([time]) => time, this.range),
    }));
    const highest = mostOf(shown, ({ points }) => mostOf(points, ([, , top]) => top)) || 1;
    const y = (this.y = new Scale([0, highest * HEADROOM], [PLOT_HEIGHT, 0]));
    const areas = shown.flatMap(({ series, points }) => seriesShapes(series, points, x, y));
    const marks = [this.hovered, this.dragged, this.pickedLine()];
    const ofKind = (/** @type {string[]} */ ...kinds) =>
      this.moments.filter(({ kind }) => kinds.includes(kind));
    this.surface.setAttribute("width", String(width));
    fill(
      this.plot,
      axisShapes(x, y),
      shape("svg", { width, height: PLOT_HEIGHT }, areas, marks),
      flagShapes(ofKind("mark", "snapshot"), x, [-CHART_MARGIN.top / 2, PLOT_HEIGHT]),
      flagShapes(ofKind("peak"), x, [0, PLOT_HEIGHT]),
    );
  }

  pickedLine() {
    const moment = this.moments[this.picked ?? -1];
    if (!moment) return undefined;
    this.slider.ariaValueNow = String(this.picked);
    this.slider.ariaValueText = `${momentName(moment)} ${formatTime(moment.time)}`.trim();
    const at = clamp(
      this.x.pixel(moment.time),
      -OUT_OF_SIGHT_PX,
      this.x.pixels[1] + OUT_OF_SIGHT_PX,
    );
    return shape("line", { class: "picked", x1: at, x2: at, y2: PLOT_HEIGHT });
  }

  /**
   * @param {MouseEvent} [event] Unless the pointer has left.
   * @param {number} [pressedAt] Where a drag began.
   */
  hover(event, pressedAt) {
    const pointer = event ? this.pixelOf(event) : 0;
    const moment = event && this.moments[momentUnder(this.moments, this.curve, pointer, this)];
    const at = moment ? this.x.pixel(moment.time) : -OUT_OF_SIGHT_PX;
    for (const end of ["x1", "x2"]) this.hovered.setAttribute(end, String(at));
    this.dragged.setAttribute("x", String(Math.min(pointer, pressedAt ?? pointer)));
    this.dragged.setAttribute("width", String(Math.abs(pointer - (pressedAt ?? pointer))));
    if (!event || !moment) return hideTooltip();
    const rows = this.series
      .filter(({ kind, shown }) => shown && kind !== "highest")
      .map((series) => pair(series.color, series.name, formatBytes(valueAtMoment(series, moment))));
    showTooltip(event, [
      element("b", {}, `${formatTime(moment.time)} ${momentName(moment)}`),
      ...rows,
    ]);
  }
}
