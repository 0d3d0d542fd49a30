import { element, fill } from "../base/dom.js";
import { peakMoment } from "../timeline/series.js";
import { choice } from "./choice.js";
import { commandLine, lead, leftOut, sentences } from "./parts.js";

/**
 * A view of a report that the page holds for several moments. It opens on the peak.
 * @template {MomentName & {finding: string, moment: string}} Result
 * @param {string} command The one that prints the report.
 * @param {Result[] | undefined} results Unless the page has no room for the process.
 * @param {ProcessSummary} process
 * @param {(result: Result) => HTMLElement[]} render
 */
export function momentSwitch(command, results, process, render) {
  if (!results) return [leftOut(process)];
  const [title, cards] = [lead(""), element("div", "cards")];
  const show = (/** @type {string} */ index) => {
    const result = results[Number(index)];
    fill(title, sentences(result.finding));
    fill(cards, render(result), commandLine(`${command} --at ${result.at}`, process));
  };
  /** @type {[string, string][]} */
  const options = results.map(({ moment }, i) => [String(i), `At ${moment}`]);
  const peak = String(peakMoment(results));
  show(peak);
  const toolbar = element("div", "toolbar", choice("Moment", options, peak, show));
  return [title, toolbar, cards];
}
