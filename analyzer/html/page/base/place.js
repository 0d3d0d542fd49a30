// Where the reader is. It is kept in the address, so Back, Reload and a copied link all work.
import { element } from "./dom.js";

/** @typedef {Record<string, string | number | undefined>} PlaceChanges */

/** What means nothing in another process. */
const OF_ONE_PROCESS = ["moment", "range", "zoom", "at", "scan"];

/** Browsers refuse a page that rewrites its address more than about 20 times a second. */
const REWRITE_GAP_MS = 80;

const place = { values: new URLSearchParams(location.hash.slice(1)), timer: 0, render: () => {} };

/** @type {WeakMap<Element, PlaceChanges>} */
const linkChanges = new WeakMap();

/** @param {string} name */
export function placeValue(name) {
  return place.values.get(name);
}

/** @param {PlaceChanges} changes */
function changedPlace(changes) {
  const values = new URLSearchParams(place.values);
  if (
    "process" in changes &&
    String(changes.process) !== String(placeValue("process") ?? undefined)
  )
    for (const name of OF_ONE_PROCESS) values.delete(name);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) values.delete(name);
    else values.set(name, String(value));
  }
  return values;
}

function writeAddress() {
  if (location.hash.slice(1) === String(place.values)) return false;
  history.replaceState(null, "", `#${place.values}`);
  for (const link of document.links) {
    const changes = linkChanges.get(link);
    if (changes) link.href = `#${changedPlace(changes)}`;
  }
  return true;
}

function writeAddressGently() {
  place.timer = writeAddress() ? setTimeout(writeAddressGently, REWRITE_GAP_MS) : 0;
}

/**
 * Notes a choice that the view has already acted on.
 * @param {PlaceChanges} changes
 */
export function remember(changes) {
  place.values = changedPlace(changes);
  if (!place.timer) writeAddressGently();
}

/**
 * Shows another view or process.
 * @param {PlaceChanges} changes
 */
export function goTo(changes) {
  writeAddress();
  place.values = changedPlace(changes);
  history.pushState(null, "", `#${place.values}`);
  place.render();
}

/**
 * @param {PlaceChanges} changes
 * @param {import("./dom.js").Child} label
 */
export function placeLink(changes, label) {
  const link = element("a", { href: `#${changedPlace(changes)}` }, label);
  linkChanges.set(link, changes);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    goTo(changes);
  });
  return link;
}

/** @param {() => void} render Called whenever the reader has gone elsewhere. */
export function onNewPlace(render) {
  place.render = render;
  addEventListener("popstate", () => {
    place.values = new URLSearchParams(location.hash.slice(1));
    render();
  });
}
