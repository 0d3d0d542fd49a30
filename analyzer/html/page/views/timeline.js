import { button, element, fill } from "../base/dom.js";
import { placeValue, remember } from "../base/place.js";
import { detailsOf } from "../base/report.js";
import { formatAmount, formatBytes, formatCount, formatPlural, formatTime } from "../base/units.js";
import { FlamePanel } from "../flame/panel.js";
import { TimeChart } from "../timeline/chart.js";
import { TimeLegend } from "../timeline/legend.js";
import { momentName, peakMoment } from "../timeline/series.js";
import { commandLine, leftOut } from "../widgets/commands.js";
import { card, note } from "../widgets/parts.js";
import { hasHistory, largestNote, noHistory } from "../widgets/processes.js";

/**
 * @param {number} index Of a moment.
 * @returns {import("../flame/panel.js").FlameValues}
 */
function liveValues(index) {
  return { sums: ({ changes }) => changes.slice(0, index + 1), format: formatBytes, isTimed: true };
}

/** @param {PageMoment} moment */
function momentTitle(moment) {
  const name = momentName(moment);
  return `The heap at ${formatTime(moment.time)}${name && ` (${name})`}: ${formatAmount(moment)}`;
}

/**
 * @param {Details} details
 * @param {TimeChart} chart
 */
function momentMenu({ moments }, chart) {
  const options = moments.map((moment, value) => {
    const name = momentName(moment);
    return name && element("option", { value }, `${name}, ${formatTime(moment.time)}`);
  });
  const prompt = element("option", { value: -1, hidden: true }, "Go to a moment…");
  const menu = element("select", { "aria-label": "Go to a moment" }, prompt, options);
  menu.addEventListener("change", () => chart.pick(Number(menu.value)));
  return menu;
}

/**
 * @param {TimeChart} chart
 * @param {HTMLElement} menu
 */
function timeToolbar(chart, menu) {
  return element("div", "toolbar", [
    menu,
    button({ "aria-label": "Zoom in" }, "+", () => chart.zoomBy(1 / 2)),
    button({ "aria-label": "Zoom out" }, "−", () => chart.zoomBy(2)),
    button("", "Whole run", () => chart.showRange(chart.whole)),
    element("span", "dim", "Click to pick a moment, drag to zoom."),
  ]);
}

/**
 * @param {Details} details
 * @param {ProcessSummary} process
 */
function omissions(details, { detail_from_ns: detailFrom }) {
  const { omitted_moments: moments, omitted_highs: highs, omitted_scopes: scopes } = details;
  const parts = [
    detailFrom > 0 &&
      `most moments before ${formatTime(detailFrom)}, whose events were folded away`,
    moments > 0 && `${formatCount(moments)} of the marks and snapshots, for lying too close`,
    highs > 0 && `the heap at ${formatPlural(highs, "lesser high")}`,
    scopes > 0 && `the shortest ${formatPlural(scopes, "scope")}`,
  ].filter(Boolean);
  return parts.length > 0 && note(`Left out: ${parts.join("; ")}.`);
}

/** @param {PageMoment[]} moments */
function firstMoment(moments) {
  const asked = Number(placeValue("moment") ?? NaN);
  return moments[asked] ? asked : peakMoment(moments);
}

/** @param {Subject} subject */
export function timelineView(subject) {
  const { process } = subject;
  if (!hasHistory(process)) return [largestNote(subject), noHistory(process)];
  const details = detailsOf(process);
  if (!details) return [leftOut(process)];
  const first = firstMoment(details.moments);
  const [title, command] = [element("span"), element("div")];
  const flame = new FlamePanel(details, liveValues(first));
  const show = (/** @type {number} */ index) => {
    const moment = details.moments[index];
    menu.value = String(momentName(moment) ? index : -1);
    legend.show(moment);
    title.textContent = momentTitle(moment);
    flame.show(liveValues(index));
    fill(command, commandLine(`top --by live --at ${moment.at}`, process));
  };
  const chart = new TimeChart(details, {
    picked: first,
    range: placeValue("range"),
    onRange: () => remember({ range: chart.spellRange() }),
    onPick: (moment) => {
      remember({ moment });
      show(moment);
    },
  });
  const [legend, menu] = [new TimeLegend(chart), momentMenu(details, chart)];
  show(first);
  return [
    largestNote(subject),
    card(
      null,
      timeToolbar(chart, menu),
      chart.element,
      legend.element,
      omissions(details, process),
    ),
    card(title, flame.element, command),
  ];
}
