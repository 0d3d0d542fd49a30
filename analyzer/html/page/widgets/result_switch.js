import { element, fill } from "../base/dom.js";
import { placeValue, remember } from "../base/place.js";
import { choice } from "./choice.js";

/** @import { Child } from "../base/dom.js" */

/**
 * @template Result
 * @typedef {object} Switching
 * @property {"scan" | "at"} key What the address calls the choice.
 * @property {string} label
 * @property {Result} usual
 * @property {(result: Result) => string} nameOf
 * @property {(result: Result) => Child[]} render
 */

/**
 * A view of a report that the page holds for several moments. It says which one it shows.
 * @template {Partial<MomentName>} Result
 * @param {Result[]} results
 * @param {Switching<Result>} switching
 */
export function resultSwitch(results, { key, label, usual, nameOf, render }) {
  const resultAt = (/** @type {string | null} */ at) =>
    results.find((result) => result.at === at) ?? usual;
  const first = resultAt(placeValue(key));
  const cards = element("div", "cards", render(first));
  /** @type {[string, string][]} */
  const options = results.map((result) => [result.at ?? "", nameOf(result)]);
  const control = choice(label, options, first.at ?? "", (at) => {
    remember({ [key]: at || undefined });
    fill(cards, render(resultAt(at)));
  });
  return [element("div", "toolbar", element("span", "dim", label), control), cards];
}
