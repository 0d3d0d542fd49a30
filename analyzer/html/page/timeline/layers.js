// Draws the parts of the timeline into SVG groups.
import { axisTicks, formatTime } from "../base/units.js";
import { fitLabel, PX_PER_LETTER } from "../widgets/parts.js";
import { momentName } from "./series.js";

/** @import { Series } from "./series.js" */
/** @typedef {d3.Selection<unknown>} Group */
/** @typedef {d3.scale.Linear<number, number>} Scale */

const PX_PER_TIME_TICK = 130;
const BYTE_TICKS = 5;
const LONGEST_FLAG_PX = 160;
const MOST_LONG_FLAGS = 16; // More would hide the chart, so they stop above it.
const LANE_PX = 18;
const MOST_LANES = 16;

/**
 * The values of each shown series with those that it lies on, as [time, bottom, top].
 * @param {Series[]} allSeries
 */
export function stackSeries(allSeries) {
  const shown = allSeries.filter((series) => series.shown);
  const whole = allSeries.every(({ kind, shown }) => shown || kind !== "layer");
  /** @type {number[]} */
  const floor = [];
  return shown
    .filter(({ kind }) => whole || kind !== "highest")
    .map((series) => {
      const points = series.times.map((time, i) => {
        const [value, bottom] = [series.values[i], floor[i] ?? 0];
        if (series.kind === "resident") return [time, 0, value];
        if (series.kind === "layer") floor[i] = bottom + value;
        return [time, bottom, Math.max(floor[i] ?? 0, value)];
      });
      return { series, points };
    });
}

/**
 * The points between two times, with one more at each side.
 * @param {number[][]} points
 * @param {number[]} range
 */
export function pointsWithin(points, [from, to]) {
  const times = points.map(([time]) => time);
  return points.slice(Math.max(d3.bisectLeft(times, from) - 1, 0), d3.bisectRight(times, to) + 1);
}

/**
 * @param {Group} group
 * @param {Series} series
 * @param {number[][]} points
 * @param {Scale} x
 * @param {Scale} y
 */
export function drawSeries(group, { kind, color }, points, x, y) {
  const tops = points.map(([time, , top]) => /** @type {[number, number]} */ ([x(time), y(top)]));
  const area = d3.svg.area().y0((_, i) => y(points[i][1]));
  const outline = d3.svg.line()(tops);
  group
    .append("path")
    .attr({ class: kind, d: area(tops) ?? "" })
    .style("fill", color);
  if (kind === "resident") group.append("path").attr({ class: "outline", d: outline ?? "" });
}

/**
 * @param {Group} group
 * @param {Scale} x
 * @param {Scale} y
 */
export function drawAxes(group, x, y) {
  const [width, height] = [x.range()[1], y.range()[0]];
  const times = axisTicks("time", x.domain(), Math.max(width / PX_PER_TIME_TICK, 2));
  const sizes = axisTicks("bytes", y.domain(), BYTE_TICKS);
  const below = d3.svg.axis().scale(x).tickValues(times.values).tickFormat(times.label);
  const left = d3.svg.axis().scale(y).tickValues(sizes.values).tickFormat(sizes.label);
  group
    .append("g")
    .attr({ class: "axis", transform: `translate(0,${height})` })
    .call(below.outerTickSize(0));
  group
    .append("g")
    .attr("class", "axis")
    .call(left.orient("left").tickSize(-width, 0).tickPadding(8));
}

/**
 * A line for each moment, with as much of its name as there is room for.
 * @param {Group} group
 * @param {PageMoment[]} moments
 * @param {Scale} x
 * @param {number[]} extent The lines' top, where the names are, and their bottom.
 */
export function drawFlags(group, moments, x, [top, bottom]) {
  const [from, to] = x.domain();
  const shown = moments.filter(({ time }) => time >= from && time <= to);
  shown.forEach((moment, i) => {
    const left = x(moment.time);
    const room = i + 1 < shown.length ? x(shown[i + 1].time) - left : Infinity;
    const label = fitLabel(momentName(moment), Math.min(room, LONGEST_FLAG_PX));
    const overhang = Math.max(left + label.length * PX_PER_LETTER - x.range()[1], 0);
    const flag = group.append("g").attr("class", `flag ${moment.kind}`);
    flag
      .append("line")
      .attr({ x1: left, x2: left, y1: top, y2: shown.length > MOST_LONG_FLAGS ? 0 : bottom });
    flag
      .append("text")
      .attr({ x: left - overhang, y: top, dy: "-0.3em" })
      .text(label);
  });
}

/**
 * One lane for each depth of each thread. Returns their height.
 * @param {Group} group
 * @param {Scope[]} scopes Longest first.
 * @param {Scale} x
 */
export function drawScopes(group, scopes, x) {
  const [from, to] = x.domain();
  const laneOf = (/** @type {Scope} */ { tid, depth }) => `${tid} ${depth}`;
  const shown = scopes.filter(({ time, duration }) => time <= to && time + duration >= from);
  const longest = [...new Set(shown.map(laneOf))].slice(0, MOST_LANES);
  const lanes = longest.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  for (const scope of shown.filter((scope) => lanes.includes(laneOf(scope)))) {
    const left = x(Math.max(scope.time, from));
    const width = Math.max(x(Math.min(scope.time + scope.duration, to)) - left, 1);
    const top = lanes.indexOf(laneOf(scope)) * LANE_PX;
    const bar = group.append("g").attr({ class: "scope", transform: `translate(${left},${top})` });
    bar.append("rect").attr({ width, height: LANE_PX - 2, rx: 3 });
    bar
      .append("text")
      .attr({ x: 5, y: 12 })
      .text(fitLabel(scope.name, width - 5));
    bar
      .append("title")
      .text(
        `${scope.name}: ${formatTime(scope.duration)} on ${scope.thread || "thread"} (${scope.tid})`,
      );
  }
  return lanes.length * LANE_PX;
}
