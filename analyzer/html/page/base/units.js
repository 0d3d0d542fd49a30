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
  const reaches = (/** @type {number} */ i) =>
    value >= units[i][1] - Math.floor(units[i - 1][1] / 2);
  return units.findLast((_, i) => i > 0 && reaches(i)) ?? units[0];
}

/**
 * As printf does, it rounds an exact half to the even digit. toFixed() rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
function formatFixed(value, decimals) {
  const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1;
  const below = Math.floor(value * 10 ** decimals);
  return (isHalf && below % 2 === 0 ? below / 10 ** decimals : value).toFixed(decimals);
}

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function formatScaled(value, units) {
  const [name, scale] = unitFor(value, units);
  const scaled = value / scale;
  const decimals = scale === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return `${formatFixed(scaled, decimals)} ${name}`;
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
  return `${formatFixed(percent, nearAnEnd ? 1 : 0)}%`;
}

/**
 * About `count` values that are round in the unit of the highest, with their labels.
 * @param {"bytes" | "time"} kind
 * @param {number[]} range
 * @param {number} count
 */
export function axisTicks(kind, [low, high], count) {
  const [name, scale] = unitFor(high / 2, kind === "bytes" ? BYTE_UNITS : TIME_UNITS);
  const rough = (high - low) / scale / count;
  const exponent = Math.floor(Math.log10(rough));
  const step = 10 ** exponent * ([1, 2, 5].find((n) => rough <= 1.5 * n * 10 ** exponent) ?? 10);
  const spacing = Math.max(step * scale, 1);
  const decimals = Math.max(-Math.floor(Math.log10(spacing / scale) + 0.01), 0);
  const ticks = [];
  for (let i = Math.ceil(low / spacing); i * spacing <= high; i++) {
    const value = i * spacing;
    ticks.push({ value, label: value ? `${(value / scale).toFixed(decimals)} ${name}` : "0" });
  }
  return ticks;
}
