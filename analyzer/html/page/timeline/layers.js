// The shapes of the timeline: its series, its axes and its flags.
import { polyline, shape } from "../base/dom.js";
import { fitLabel, labelWidth } from "../base/labels.js";
import { axisTicks } from "../base/units.js";
import { momentName } from "./series.js";

/** @import { Scale } from "../base/numbers.js" */
/** @import { Series } from "./series.js" */

const PX_PER_TIME_TICK = 150;
const BYTE_TICKS = 5;
const LONGEST_FLAG_PX = 160;
const FLAG_GAP_PX = 6;
const MOST_LONG_FLAGS = 16; // More would hide the chart, so they stop above it.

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
 * @param {Series} series
 * @param {number[][]} points
 * @param {Scale} x
 * @param {Scale} y
 */
export function seriesShapes({ kind, color }, points, x, y) {
  const tops = points.map(([time, , top]) => [x.pixel(time), y.pixel(top)]);
  const bottoms = points.map(([time, bottom]) => [x.pixel(time), y.pixel(bottom)]);
  const area = polyline(kind, [...tops, ...bottoms.reverse()], color);
  return kind === "resident" ? [area, polyline("outline", tops)] : [area];
}

/**
 * @param {Scale} x
 * @param {Scale} y
 */
export function axisShapes(x, y) {
  const [width, height] = [x.pixels[1], y.pixels[0]];
  const times = axisTicks("time", x.values, Math.max(width / PX_PER_TIME_TICK, 2));
  const below = times.map(({ value, label }) =>
    shape("g", { transform: `translate(${x.pixel(value)},${height})` }, [
      shape("line", { y2: 6 }),
      shape("text", { y: 21, "text-anchor": "middle" }, label),
    ]),
  );
  const left = axisTicks("bytes", y.values, BYTE_TICKS).map(({ value, label }) =>
    shape("g", { transform: `translate(0,${y.pixel(value)})` }, [
      shape("line", { x2: width }),
      shape("text", { x: -8, y: 4, "text-anchor": "end" }, label),
    ]),
  );
  return [shape("g", "axis", below), shape("g", "axis", left)];
}

/**
 * A line for each moment, with as much of its name as there is room for.
 * @param {PageMoment[]} moments
 * @param {Scale} x
 * @param {number[]} extent The lines' top, where the names are, and their bottom.
 */
export function flagShapes(moments, x, [top, bottom]) {
  const [[from, to], [, width]] = [x.values, x.pixels];
  const shown = moments.filter(({ time }) => time >= from && time <= to);
  let taken = 0;
  return shown.map((moment, i) => {
    const at = x.pixel(moment.time);
    const name = fitLabel(momentName(moment), LONGEST_FLAG_PX);
    const end = i + 1 < shown.length ? x.pixel(shown[i + 1].time) - FLAG_GAP_PX : width;
    const start = Math.max(Math.min(at, end - labelWidth(name)), at - labelWidth(name), taken);
    const label = fitLabel(name, end - start);
    taken = Math.max(at, label ? start + labelWidth(label) + FLAG_GAP_PX : 0);
    return shape("g", `flag ${moment.kind}`, [
      shape("line", { x1: at, x2: at, y1: top, y2: shown.length > MOST_LONG_FLAGS ? 0 : bottom }),
      label && shape("text", { x: start, y: top - 4 }, label),
    ]);
  });
}
