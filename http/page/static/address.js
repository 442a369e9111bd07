// Keeps the ask in the address. It lies in the fragment, which is never sent to
// a server or a proxy's log.

/** @import {Ask} from "./server.js" */

/** @typedef {Ask & {draw: string}} Place `draw` names the column on the chart; empty is the first. */

/**
 * @param {string} fragment
 * @returns {?Place}
 */
export function fromFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  const query = fields.get("q");
  return query ? { query, parameters: fields.getAll("p"), draw: fields.get("draw") ?? "" } : null;
}

/** @param {Place} place */
export function toFragment({ query, parameters, draw }) {
  const fields = new URLSearchParams([["q", query], ...parameters.map((value) => ["p", value])]);
  if (draw) fields.set("draw", draw);
  return `#${fields}`;
}
