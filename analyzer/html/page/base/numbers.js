// Sums, searches and scales.

/**
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} valueOf
 */
export function sumOf(items, valueOf = Number) {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

/**
 * The total at each index.
 * @param {Sums[]} lists
 * @param {number} count
 */
export function addedUp(lists, count) {
  const totals = new Float64Array(count);
  for (const sums of lists) for (let i = 0; i < sums.length; i += 2) totals[sums[i]] += sums[i + 1];
  return totals;
}

/**
 * At least 0.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} valueOf
 */
export function mostOf(items, valueOf = Number) {
  let most = 0;
  for (const item of items) most = Math.max(most, valueOf(item));
  return most;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * The items between two times, with one more at each side.
 * @template Item
 * @param {Item[]} items In order of time.
 * @param {(item: Item) => number} timeOf
 * @param {number[]} range
 */
export function itemsAround(items, timeOf, [from, to]) {
  const before = items.findLastIndex((item) => timeOf(item) < from);
  const after = items.findIndex((item) => timeOf(item) > to);
  return items.slice(Math.max(before, 0), after < 0 ? undefined : after + 1);
}

/** Turns values into pixels, and back. */
export class Scale {
  /**
   * @param {number[]} values The two ends.
   * @param {number[]} pixels Where they are.
   */
  constructor(values, pixels) {
    this.values = values;
    this.pixels = pixels;
    this.slope = (pixels[1] - pixels[0]) / (values[1] - values[0]);
  }

  /** @param {number} value */
  pixel(value) {
    return this.pixels[0] + (value - this.values[0]) * this.slope;
  }

  /** @param {number} pixel */
  value(pixel) {
    return this.values[0] + (pixel - this.pixels[0]) / this.slope;
  }
}
