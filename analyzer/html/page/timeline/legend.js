import { button, element } from "../base/dom.js";
import { formatBytes } from "../base/units.js";
import { swatch } from "../widgets/parts.js";
import { valueAtMoment } from "./series.js";

/** Names a timeline's series, shows their values at a moment, and hides or shows them. */
export class TimeLegend {
  /** @param {import("./chart.js").TimeChart} chart */
  constructor(chart) {
    this.series = chart.series;
    this.values = chart.series.map(() => element("b"));
    const toggles = chart.series.map((series, i) => {
      const label = [swatch(series.color), element("span", {}, series.name), this.values[i]];
      const toggle = button({ class: "quiet", "aria-pressed": true }, label, () => {
        series.shown = !series.shown;
        toggle.ariaPressed = String(series.shown);
        chart.draw();
      });
      return toggle;
    });
    this.element = element("div", "legend", toggles);
  }

  /** @param {PageMoment} moment */
  show(moment) {
    this.series.forEach((series, i) => {
      if (series.kind === "highest") return;
      this.values[i].textContent = formatBytes(valueAtMoment(series, moment));
    });
  }
}
