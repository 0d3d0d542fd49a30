// Findings: their words, their tone, and what would settle a doubt.
import { element } from "../base/dom.js";
import { note } from "./parts.js";
import { withProcessLinks } from "./processes.js";

/**
 * A doubt that most healthy programs leave, such as a run too short to show growth, is no warning.
 * @param {Judged} result
 */
export function toneOf({ status, doubts }) {
  if (status !== "unknown") return status === "trouble" ? "bad" : "good";
  return doubts.every(({ routine }) => routine) ? "unsure" : "warn";
}

/**
 * A finding, with its first sentence in bold.
 * @param {string} text
 */
export function sentences(text) {
  const end = text.indexOf(". ") + 1 || text.length;
  return [
    element("b", {}, withProcessLinks(text.slice(0, end))),
    element("span", {}, withProcessLinks(text.slice(end))),
  ];
}

/**
 * What a view opens with.
 * @param {string} text
 */
export function lead(text) {
  return element("h1", {}, sentences(text));
}

/**
 * The same for a report, which goes on as its text does.
 * @param {Judged & {finding: string}} result
 */
export function judgedLead({ finding, status, doubts: [first, ...others] }) {
  if (status !== "unknown") return [lead(finding)];
  const notable = others.filter(({ routine }) => !routine);
  const more = notable.map(({ reason, remedy }) => note(`Also, ${reason}. ${remedy}`));
  return [lead(finding), note(first.remedy), ...more];
}
