// What surrounds a view: the bar at the top, the tabs, and the keys that work anywhere.
import { button, element, fill } from "../base/dom.js";
import { goTo, onNewPlace, placeLink, placeValue, remember } from "../base/place.js";
import { hasManyProcesses, processes, processTitle, subjectOf } from "../base/report.js";
import { formatCount } from "../base/units.js";
import { hideTooltip } from "../widgets/tooltip.js";
import { caveatBar } from "./caveats.js";
import { openHelp } from "./help.js";
import { openPicker } from "./picker.js";

/**
 * @typedef {object} PageView
 * @property {string} id
 * @property {string} label
 * @property {(subject: Subject) => import("../base/dom.js").Child[]} render
 */

function showTheme() {
  document.documentElement.dataset.theme = placeValue("theme") ?? "";
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  remember({ theme: (placeValue("theme") ?? preferred) === "dark" ? "light" : "dark" });
  showTheme();
}

/** @param {Subject} subject */
function subjectTitle({ process, isWhole }) {
  return isWhole ? `All ${formatCount(processes.length)} processes` : processTitle(process);
}

/** @param {Subject} subject */
function subjectLabel(subject) {
  const { process, isWhole } = subject;
  const title = element("b", {}, subjectTitle(subject));
  const command = element("code", { class: "dim", title: process.command }, process.command);
  if (!hasManyProcesses()) return [title, command];
  const count = element("span", "dim", isWhole ? " ▾" : ` of ${formatCount(processes.length)} ▾`);
  return [
    button({ class: "pick", title: "Pick a process (p)" }, [title, count], openPicker),
    !isWhole && command,
  ];
}

/**
 * @param {PageView} view
 * @param {boolean} current
 */
function viewTab({ id, label }, current) {
  return Object.assign(placeLink({ view: id }, label), { ariaCurrent: current ? "page" : null });
}

/** @param {KeyboardEvent} event */
function isShortcut({ target, ctrlKey, metaKey, altKey }) {
  const typing = target instanceof HTMLInputElement && target.type === "search";
  return !typing && !ctrlKey && !metaKey && !altKey && !document.querySelector("dialog[open]");
}

export class PageFrame {
  /** @param {PageView[]} views */
  constructor(views) {
    this.views = views;
    this.subject = element("div", "subject");
    this.tabs = element("nav", { "aria-label": "Views" });
    this.main = element("main", { tabindex: -1 });
  }

  start() {
    const bar = element("div", "bar", [
      element("span", "brand", "heap", element("b", {}, "ledger")),
      this.subject,
      button({ class: "quiet", title: "Light or dark (t)" }, "Theme", switchTheme),
      button({ class: "quiet", title: "Keys (?)" }, "Help", openHelp),
    ]);
    document.body.append(element("header", {}, bar, this.tabs, caveatBar()), this.main);
    addEventListener("keydown", (event) => this.onKey(event));
    onNewPlace(() => {
      this.render();
      scrollTo(0, 0);
      this.main.focus({ preventScroll: true });
    });
    this.render();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, () => void>} */
    const actions = { p: openPicker, t: switchTheme, "?": openHelp, "/": () => this.search() };
    this.views.forEach(({ id }, i) => (actions[i + 1] = () => goTo({ view: id })));
    if (!isShortcut(event) || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  search() {
    const box = () => this.main.querySelector("input[type=search]");
    if (!box()) goTo({ view: "flame" });
    /** @type {HTMLElement | null} */ (box())?.focus();
  }

  render() {
    const shown = this.views.find(({ id }) => id === placeValue("view")) ?? this.views[0];
    const subject = subjectOf(Number(placeValue("process")));
    const tabs = this.views.map((view) => viewTab(view, view === shown));
    document.title = `${shown.label} · ${subjectTitle(subject)} · heapledger`;
    showTheme();
    hideTooltip();
    fill(this.subject, subjectLabel(subject));
    fill(this.tabs, tabs);
    fill(this.main, shown.render(subject));
  }
}
