// What the timeline draws, and its values at a time.
import { seriesColor } from "../widgets/parts.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {"layer" | "highest" | "resident"} kind Layers are stacked.
 * @property {string} color
 * @property {number[]} times
 * @property {number[]} values
 * @property {boolean} shown
 */

/**
 * @param {Timeline} timeline
 * @returns {Series[]}
 */
export function timelineSeries({ times, categories, brief_highs: briefHighs, resident }) {
  /** @type {Series[]} */
  const layers = categories.map(({ path, values }, i) => {
    const color = path === null ? "var(--rest)" : seriesColor(i);
    return { name: path ?? "Other categories", kind: "layer", color, times, values, shown: true };
  });
  // The last reading holds until the end.
  const readings = [...resident, ...resident.slice(-1).map(([, bytes]) => [d3.max(times), bytes])];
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
export function valueAtMoment({ kind, values }, moment) {
  return kind === "resident" ? moment.resident_bytes : values[moment.sample];
}

/**
 * Of equally near moments, one with a name wins.
 * @param {PageMoment[]} moments
 * @param {number} time
 * @param {number} slack How much farther a named moment may be.
 */
export function nearestMoment(moments, time, slack) {
  const bonus = { event: 0, end: slack / 2, mark: slack, snapshot: slack, peak: slack };
  const distances = moments.map((moment) => Math.abs(moment.time - time) - bonus[moment.kind]);
  return distances.indexOf(Math.min(...distances));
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
