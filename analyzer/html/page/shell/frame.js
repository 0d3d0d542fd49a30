// What surrounds a view: the bar at the top, the tabs, and the keys that work anywhere.
import { button, element, fill } from "../base/dom.js";
import { goTo, placeLink, placeValue } from "../base/place.js";
import { hasManyProcesses, processOf, processTitle, report } from "../base/report.js";
import { formatCount } from "../base/units.js";
import { hideTooltip } from "../widgets/tooltip.js";
import { caveatBar } from "./caveats.js";
import { openHelp } from "./help.js";
import { openPicker } from "./picker.js";

/**
 * @typedef {object} PageView
 * @property {string} id
 * @property {string} label
 * @property {(process: ProcessSummary) => import("../base/dom.js").Child[]} render
 */

function switchTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

/** @param {ProcessSummary} process */
function processLabel(process) {
  const title = element("b", {}, processTitle(process));
  const command = element("code", { class: "dim", title: process.command }, process.command);
  if (!hasManyProcesses()) return [title, command];
  const count = element("span", "dim", ` of ${formatCount(report.processes.length)} ▾`);
  return [
    button({ class: "pick", title: "Pick a process (p)" }, [title, count], openPicker),
    command,
  ];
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
      button({ class: "quiet", title: "Keys and licence (?)" }, "Help", openHelp),
    ]);
    document.body.append(element("header", {}, bar, this.tabs, caveatBar()), this.main);
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("hashchange", () => {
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
    const box = this.main.querySelector("input[type=search]");
    if (box instanceof HTMLElement) box.focus();
    else goTo({ view: "flame" });
  }

  /**
   * @param {PageView} view
   * @param {boolean} current
   */
  tab({ id, label }, current) {
    const attributes = { href: placeLink({ view: id }), "aria-current": current && "page" };
    const link = element("a", attributes, label);
    // The address may have gained choices since the link was made.
    link.addEventListener("click", () => (link.href = placeLink({ view: id })));
    return link;
  }

  render() {
    const shown = this.views.find(({ id }) => id === placeValue("view")) ?? this.views[0];
    const process = processOf(Number(placeValue("process")));
    const tabs = this.views.map((view) => this.tab(view, view === shown));
    document.title = `${shown.label} · ${processTitle(process)} · heapledger`;
    hideTooltip();
    fill(this.subject, processLabel(process));
    fill(this.tabs, tabs);
    fill(this.main, shown.render(process));
  }
}
