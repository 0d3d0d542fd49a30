// Command lines that give the same figures as the page.
import { button, element } from "../base/dom.js";
import { hasManyProcesses, report } from "../base/report.js";
import { card, note } from "./parts.js";

const TAKING_SUPPRESSIONS = ["leaks", "html"];

/**
 * A command line, with a button that copies it.
 * @param {string} text
 */
function copyable(text) {
  const code = element("code", {}, text);
  const copy = button("quiet", "Copy", () => {
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Press Ctrl+C"),
    );
  });
  return element("div", "command", code, copy);
}

/**
 * The command that tells more about what a view shows.
 * @param {string} words The command and its options, which need no more quoting.
 * @param {ProcessSummary} [process] Unless it is about them all.
 */
export function commandLine(words, process) {
  const picks = process && hasManyProcesses();
  const suppressions = TAKING_SUPPRESSIONS.includes(words.split(" ")[0]) ? report.suppressions : [];
  const options = [
    ...report.options.filter((option) => !picks || !option.startsWith("--pid")),
    ...suppressions.map((file) => `--suppressions ${file}`),
    ...(picks ? [`--pid ${process.selector}`] : []),
  ];
  return copyable([`heapledger ${words}${report.recording}`, ...options].join(" "));
}

/**
 * In place of a view that the page holds only for some processes.
 * @param {ProcessSummary} process
 */
export function leftOut(process) {
  const why = "To stay small, the page has this view only for the processes that matter most.";
  return card("Not in this page", note(why, " For this one, run:"), commandLine("html", process));
}
