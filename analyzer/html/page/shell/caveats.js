// What a reader must know to trust the figures. It stays above every view.
import { element } from "../base/dom.js";
import { report } from "../base/report.js";
import { formatPlural } from "../base/units.js";

export function caveatBar() {
  const { incomplete, running, estimated, filter, warnings } = report;
  const caveats = [
    incomplete && "The recording is incomplete: events may be missing.",
    running && "The program was still running: this is what had happened so far.",
    estimated && "The recording is sampled: figures are estimates.",
    filter && `Figures are for ${filter}.`,
  ].filter(Boolean);
  if (!caveats.length && !warnings.length) return undefined;

  const headline = element("b", {}, caveats.join(" ") || warnings[0]);
  if (!warnings.length) return element("div", { class: "caveats", role: "note" }, headline);
  const count = element("span", "count", formatPlural(warnings.length, "warning"));
  const items = warnings.map((warning) => element("li", {}, warning));
  return element(
    "details",
    "caveats",
    element("summary", {}, headline, count),
    element("ul", {}, items),
  );
}
