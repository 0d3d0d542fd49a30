import { element } from "../base/dom.js";

/**
 * A row of radio buttons.
 * @template {string} Value
 * @param {string} label
 * @param {[value: Value, text: string][]} options
 * @param {Value} chosen
 * @param {(value: Value) => void} choose
 */
export function choice(label, options, chosen, choose) {
  const radios = options.map(([value, text]) => {
    const input = element("input", { type: "radio", name: label, value });
    input.checked = value === chosen;
    input.addEventListener("change", () => choose(value));
    return element("label", {}, input, element("span", {}, text));
  });
  return element("div", { class: "choice", role: "radiogroup", "aria-label": label }, radios);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => void} search Gets the text trimmed.
 */
export function searchBox(label, value, search) {
  const attributes = { type: "search", placeholder: label, "aria-label": label, spellcheck: false };
  const input = element("input", { ...attributes, value });
  input.addEventListener("input", () => search(input.value.trim()));
  return input;
}
