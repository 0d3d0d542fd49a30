import { button, element } from "../base/dom.js";

/**
 * @param {string} title
 * @param {...HTMLElement} content
 */
export function openDialog(title, ...content) {
  const close = button("quiet", "Close", () => dialog.close());
  const head = element("div", "dialog-head", element("h2", {}, title), close);
  const dialog = element("dialog", { "aria-label": title }, element("div", {}, head, content));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.body.appendChild(dialog).showModal();
  return dialog;
}
