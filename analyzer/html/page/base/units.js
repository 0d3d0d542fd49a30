// Sizes, counts and times, spelled as the text reports spell them.

/** @typedef {[name: string, scale: number]} Unit */

/** @type {Unit[]} */
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, i) => [name, 1024 ** i]);

const NS_PER_SECOND = 1e9;

/** @type {Unit[]} */
const TIME_UNITS = [
  ["ns", 1],
  ["us", 1e3],
  ["ms", 1e6],
  ["s", NS_PER_SECOND],
  ["min", 60 * NS_PER_SECOND],
  ["h", 3600 * NS_PER_SECOND],
  ["d", 86400 * NS_PER_SECOND],
];

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function unitFor(value, units) {
  return units.findLast(([, scale]) => value >= scale) ?? units[0];
}

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function formatScaled(value, units) {
  const [name, scale] = unitFor(value, units);
  const scaled = value / scale;
  return `${scale === 1 || scaled >= 99.95 ? scaled.toFixed(0) : scaled.toPrecision(3)} ${name}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return formatScaled(bytes, BYTE_UNITS);
}

/** @param {number} ns */
export function formatTime(ns) {
  return ns ? formatScaled(ns, TIME_UNITS) : "0 s";
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatPlural(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${formatCount(count)} ${noun}${count === 1 ? "" : ending}`;
}

/** @param {Amount} amount */
export function formatAmount({ bytes, blocks }) {
  return `${formatBytes(bytes)} in ${formatPlural(blocks, "block")}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatPercent(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  const nearAnEnd = (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 99.95);
  return `${percent.toFixed(nearAnEnd ? 1 : 0)}%`;
}

/**
 * About `count` values that are round in the unit of the highest, with their labels.
 * @param {"bytes" | "time"} kind
 * @param {number[]} range
 * @param {number} count
 */
export function axisTicks(kind, [low, high], count) {
  const [name, scale] = unitFor(high / 2, kind === "bytes" ? BYTE_UNITS : TIME_UNITS);
  const inUnits = d3.scale.linear().domain([low / scale, high / scale]);
  const format = inUnits.tickFormat(count);
  return {
    values: inUnits.ticks(count).map((tick) => tick * scale),
    label: (/** @type {number} */ value) => (value ? `${format(value / scale)} ${name}` : "0"),
  };
}
