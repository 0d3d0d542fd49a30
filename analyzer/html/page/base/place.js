// Where the reader is. It is kept in the address, so Back, Reload and links to a view all work.

/** @typedef {Record<string, string | number | undefined>} PlaceChanges */

/** @param {string} name */
export function placeValue(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/** @param {PlaceChanges} changes */
export function placeLink(changes) {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) values.delete(name);
    else values.set(name, String(value));
  }
  return `#${values}`;
}

/**
 * Shows another view or process.
 * @param {PlaceChanges} changes
 */
export function goTo(changes) {
  location.hash = placeLink(changes);
}

/**
 * Notes a choice that the view has already acted on.
 * @param {PlaceChanges} changes
 */
export function remember(changes) {
  history.replaceState(null, "", placeLink(changes));
}
