import { element } from "../base/dom.js";
import { report } from "../base/report.js";
import { note, table } from "../widgets/parts.js";
import { openDialog } from "./dialog.js";

const KEY_HELP = [
  ["Anywhere", "1…7", "Go to a view"],
  ["", "/", "Search"],
  ["", "p", "Pick a process"],
  ["", "t", "Switch between light and dark"],
  ["Timeline", "← → Home End", "Pick a moment"],
  ["", "+ − Esc", "Zoom in, zoom out, show all"],
  ["Flame graph", "← → ↑ ↓", "Move"],
  ["", "Enter Esc", "Zoom in, show all"],
  ["Trees", "↑ ↓ ← →", "Move, fold, unfold"],
];

export function openHelp() {
  const caps = (/** @type {string} */ keys) =>
    keys.split(" ").map((key) => element("kbd", {}, key));
  const rows = KEY_HELP.map(([where, keys, what]) => [
    where,
    element("span", {}, caps(keys)),
    what,
  ]);
  const about = note(`Written by heapledger ${report.version}. It makes no network request.`);
  openDialog("Keys", table(["Where", "Keys", "Action"], rows), about);
}
