// Searches a flame graph, and totals what matches, even where it lies in a box called "other".
import { addedUp, mostOf, sumOf } from "../base/numbers.js";
import { report } from "../base/report.js";

/** @import { FlameModel } from "./model.js" */
/** @import { FlameValues } from "./panel.js" */

/**
 * @typedef {object} Bounds
 * @property {number} least
 * @property {number} most
 */

/**
 * The boxes that pass a test, how much lies in or under them, and how much else is in "other".
 * @param {FlameModel} model
 * @param {(call: Call) => boolean} test
 */
function matchBoxes({ boxes: all }, test) {
  const boxes = new Set(all.filter((box) => box.total && box.call && test(box.call)));
  const covered = new Set();
  let [seen, unseen] = [0, 0];
  for (const box of all) {
    const inside = covered.has(box.parent);
    if (boxes.has(box) || inside) covered.add(box);
    if (boxes.has(box) && !inside) seen += box.total;
    if (box.parent && !box.call && !inside) unseen += box.total;
  }
  return { boxes, seen, unseen };
}

/**
 * The functions, files and modules that pass a test, largest first.
 * @param {Terms} terms
 * @param {FlameValues} values
 * @param {(name: string) => boolean} test
 */
function matchTerms(terms, values, test) {
  const totals = addedUp(values.sums(terms), terms.names.length);
  const highest = addedUp([terms.highest], terms.names.length);
  return terms.names
    .map((index, i) => ({
      name: report.strings[index],
      least: totals[i],
      most: values.isTimed && i >= terms.timed ? highest[i] : totals[i],
    }))
    .filter(({ name, most }) => most && test(name))
    .sort((a, b) => b.least - a.least);
}

/**
 * Each term's total is true, but several may share stacks, so together they may only have bounds.
 * @param {FlameModel} model
 * @param {Terms | undefined} terms
 * @param {FlameValues} values
 * @param {string} query
 */
export function searchFlames(model, terms, values, query) {
  const text = query.toLowerCase();
  const has = (/** @type {string} */ name) => name.toLowerCase().includes(text);
  const plain = matchBoxes(model, ({ name, file, module }) => [name, file, module].some(has));
  const named = terms && plain.unseen ? matchTerms(terms, values, has) : [];
  // Arguments and template parameters are only in the whole names, which have no totals.
  const inFull =
    !plain.boxes.size && !named.length && matchBoxes(model, (call) => has(call.fullName));
  const { boxes, seen, unseen } = inFull || plain;
  const isComplete = !terms?.omitted && !(inFull && boxes.size);
  const least = Math.max(
    seen,
    mostOf(named, (term) => term.least),
  );
  const most = Math.min(seen + unseen, isComplete ? sumOf(named, (term) => term.most) : Infinity);
  return { boxes, named, least, most: Math.max(least, most) };
}
