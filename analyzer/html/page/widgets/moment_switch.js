import { element, fill } from "../base/dom.js";
import { choice } from "./choice.js";
import { commandLine, lead, leftOut, sentences } from "./parts.js";

/** @type {Record<string, string | undefined>} What `--at` takes for the moments that all have. */
const MOMENT_OPTIONS = { "the peak": "peak", "the end": "end" };

/**
 * A view of a report that the page holds for several moments. It opens on the peak, and has a
 * repeated mark once.
 * @template {{upid: number, finding: string, moment: string}} Result
 * @param {string} command The one that prints the report.
 * @param {Result[]} results For every process.
 * @param {ProcessSummary} process
 * @param {(result: Result) => HTMLElement[]} render
 */
export function momentSwitch(command, results, process, render) {
  const all = results.filter(({ upid }) => upid === process.upid);
  const own = all.filter((result) => result === all.find(({ moment }) => moment === result.moment));
  if (!own.length) return [leftOut(process)];
  const [title, cards] = [lead(""), element("div", "cards")];
  const show = (/** @type {string} */ index) => {
    const result = own[Number(index)];
    const at = MOMENT_OPTIONS[result.moment];
    fill(title, sentences(result.finding));
    fill(cards, render(result), at && commandLine(`${command} --at ${at}`, process));
  };
  /** @type {[string, string][]} */
  const options = own.map(({ moment }, i) => [String(i), `At ${moment}`]);
  const peak = String(
    Math.max(
      own.findIndex(({ moment }) => moment === "the peak"),
      0,
    ),
  );
  show(peak);
  const toolbar = element("div", "toolbar", choice("Moment", options, peak, show));
  return [title, toolbar, cards];
}
