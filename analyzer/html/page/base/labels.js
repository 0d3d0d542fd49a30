// Fits labels to the room that they have, as measured in the reader's own fonts.

/** @typedef {"chart" | "code"} LabelFont */

/** @type {Partial<Record<LabelFont, CanvasRenderingContext2D>>} */
const rulers = {};

/** @param {LabelFont} font */
function newRuler(font) {
  const ruler = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  const style = getComputedStyle(document.body);
  ruler.font =
    font === "code" ? `12px ${style.getPropertyValue("--mono")}` : `600 12px ${style.fontFamily}`;
  return ruler;
}

/**
 * @param {string} text
 * @param {LabelFont} font
 */
export function labelWidth(text, font = "chart") {
  rulers[font] ??= newRuler(font);
  return rulers[font].measureText(text).width;
}

/**
 * Cuts a label for SVG, which does not cut text itself.
 * @param {string} text
 * @param {number} pixels
 */
export function fitLabel(text, pixels) {
  if (labelWidth(text) <= pixels) return text;
  let kept = "";
  for (const letter of text) {
    if (labelWidth(`${kept}${letter}…`) > pixels) break;
    kept += letter;
  }
  return kept.length > 1 ? `${kept}…` : "";
}
