// What the timeline draws, and its values at a time.
import { itemsAround, mostOf, sumOf } from "../base/numbers.js";
import { seriesColor } from "../widgets/parts.js";

/** @import { Scale } from "../base/numbers.js" */

/** How far from its aim a click may land. */
const SNAP_PX = 4;

/** Heights that differ by less look the same. Past that, a pixel of height outweighs many of time. */
const LEVEL_PX = 1;
const HEIGHT_WEIGHT = 100;

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {"layer" | "highest" | "resident"} kind Layers are stacked.
 * @property {string} color
 * @property {number[]} times
 * @property {number[]} values
 * @property {number[]} [totals] Of a category that has other layers as parts.
 * @property {boolean} shown
 */

/**
 * @param {Timeline} timeline
 * @returns {Series[]}
 */
export function timelineSeries({ times, categories, brief_highs: briefHighs, resident }) {
  /** @type {Series[]} */
  const layers = categories.map(({ path, values, deep_values: totals }, i) => {
    const color = path === null ? "var(--rest)" : seriesColor(i);
    const name = path === null ? "Other categories" : totals ? `${path}, with its parts` : path;
    return { name, kind: "layer", color, times, values, totals, shown: true };
  });
  // The last reading holds until the end.
  const readings = [...resident, ...resident.slice(-1).map(([, bytes]) => [mostOf(times), bytes])];
  return [
    {
      name: "Resident (RSS)",
      kind: "resident",
      color: "var(--text)",
      times: readings.map(([time]) => time),
      values: readings.map(([, bytes]) => bytes),
      shown: true,
    },
    ...layers,
    {
      name: "Brief highs",
      kind: "highest",
      color: "var(--line)",
      times,
      values: briefHighs,
      shown: true,
    },
  ];
}

/**
 * @param {Series} series
 * @param {PageMoment} moment
 */
export function valueAtMoment({ kind, values, totals }, moment) {
  return kind === "resident" ? moment.resident_bytes : (totals ?? values)[moment.sample];
}

/**
 * The top of the live heap's curve, as [time, bytes].
 * @param {Timeline} timeline
 */
export function heapCurve({ times, categories, brief_highs: briefHighs }) {
  const total = (/** @type {number} */ i) => sumOf(categories, ({ values }) => values[i]);
  return times.map((time, i) => [time, Math.max(total(i), briefHighs[i])]);
}

/**
 * The highest that a curve is between two times.
 * @param {number[][]} curve
 * @param {number[]} range
 */
function highestWithin(curve, [from, to]) {
  const near = itemsAround(curve, ([time]) => time, [from, to]);
  return mostOf(near.keys(), (i) => {
    const [time, bytes] = near[i];
    const [edge, inner] = time < from ? [from, near[i + 1]] : [to, near[i - 1]];
    if ((time >= from && time <= to) || !inner) return bytes;
    return bytes + ((inner[1] - bytes) * (edge - time)) / (inner[0] - time);
  });
}

/**
 * The index of the moment that a click means. Of those beside it, that is the nearest to the top of
 * the curve there, so a click anywhere on a spike gives the spike. A name counts for a few pixels.
 * @param {PageMoment[]} moments
 * @param {number[][]} curve
 * @param {number} pointer In pixels.
 * @param {{x: Scale, y: Scale}} scales
 */
export function momentUnder(moments, curve, pointer, { x, y }) {
  const range = [x.value(pointer - SNAP_PX), x.value(pointer + SNAP_PX)];
  const level = y.pixel(highestWithin(curve, range));
  const distance = (/** @type {PageMoment} */ { time, bytes, kind }) =>
    Math.abs(x.pixel(time) - pointer) +
    HEIGHT_WEIGHT * Math.max(Math.abs(y.pixel(bytes) - level) - LEVEL_PX, 0) -
    (kind === "event" ? 0 : SNAP_PX);
  const beside = itemsAround(moments, ({ time }) => time, range);
  return moments.indexOf(beside.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
}

/**
 * "Peak", "Snapshot 2", a mark's name, or "" for a moment that has only its time.
 * @param {PageMoment} moment
 */
export function momentName({ kind, name = "", number }) {
  const mark = number > 1 ? `${name} #${number}` : name;
  return { event: "", peak: "Peak", end: "End", snapshot: `Snapshot ${number}`, mark }[kind];
}

/**
 * The index of the peak, or of the first moment if nothing was allocated.
 * @param {MomentName[]} moments
 */
export function peakMoment(moments) {
  return Math.max(
    moments.findIndex(({ kind }) => kind === "peak"),
    0,
  );
}
