// Lists the views, with their keys and measures.

import { byId, counted, element, fill } from "./dom.js";

/** @import {Column, View} from "./server.js" */

/** @typedef {(view: View, wish: {key?: string, measure?: string}) => void} OnPick */

/** @type {[string, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

/** The views' names and columns when the list was last built. */
let listed = "";

/**
 * The list is built anew only if the spec has changed, so that a click or the
 * focus is not lost to a refresh.
 * @param {View[]} views
 * @param {OnPick} onPick
 */
export function showViews(views, onPick) {
  const list = byId("views", HTMLElement);
  const spec = JSON.stringify(views.map(({ name, time, keys, measures }) => [name, time, keys, measures]));
  if (spec !== listed) list.replaceChildren(...views.map((view) => card(view, onPick)));
  listed = spec;
  list.querySelectorAll("small").forEach((size, i) => fill(size, [new Text(sizeOf(views[i]))]));
}

/**
 * @param {View} view
 * @param {OnPick} onPick
 */
function card(view, onPick) {
  const chips = (/** @type {"key" | "measure"} */ role, /** @type {Column[]} */ columns) =>
    columns.length === 0 ? "" : element("div", { className: `${role}s` }, element("h3", {}, `${role}s`),
      ...columns.map(({ name, type }) =>
        element("button", { title: type, onclick: () => onPick(view, { [role]: name }) }, name)));
  return element("section", { className: "card" },
    element("button", { className: "view", onclick: () => onPick(view, {}) }, element("b", {}, view.name), element("small", {})),
    chips("key", view.keys),
    chips("measure", view.measures));
}

/** @param {View} view */
function sizeOf({ cells, bucket_seconds: widths }) {
  const [unit, seconds] = units.find(([, length]) => widths[0] % length === 0) ?? [];
  return counted(cells, "cell") + (unit && seconds ? `, buckets of ${counted(widths[0] / seconds, unit)}` : "");
}
