// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes = {}, ...children) {
  return furnished(document.createElement(tag), attributes, children);
}

/**
 * The same for SVG.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return furnished(made, attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnished(made, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named))
    if (value !== undefined) made.setAttribute(name, String(value));
  fill(made, ...children);
  return made;
}

/**
 * A line through points, or the area that they enclose if it has a colour.
 * @param {string} kind Its class.
 * @param {number[][]} points
 * @param {string} [color]
 */
export function polyline(kind, points, color) {
  const made = shape("path", { class: kind, d: points.length ? `M${points.join("L")}` : "" });
  if (color) made.style.fill = color;
  return made;
}

/**
 * Replaces what an element holds.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
}

/**
 * @param {string | Attributes} attributes
 * @param {Child | Child[]} label
 * @param {() => void} act
 */
export function button(attributes, label, act) {
  const made = element("button", attributes, label);
  made.type = "button";
  made.addEventListener("click", act);
  return made;
}

/**
 * Runs the action that is named like the pressed key, in place of the browser's own.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
  });
}

/**
 * Calls `draw` once the element is laid out, and whenever its width changes.
 * @param {HTMLElement} target
 * @param {() => void} draw
 */
export function onWidth(target, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (!target.clientWidth || target.clientWidth === width) return;
    width = target.clientWidth;
    requestAnimationFrame(draw);
  }).observe(target);
}

/** @param {number} share From 0 to 1. */
export function cssPercent(share) {
  return `${100 * share}%`;
}
