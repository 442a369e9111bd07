// Shows an answer's rows.

import { byId, counted, element, fill } from "./dom.js";
import { show } from "./exact.js";
import { isNumber } from "./sql.js";

/** @import {Answer} from "./server.js" */

/** More would make each refresh slow. */
const mostRows = 1000;

const head = element("tr", {});
const body = element("tbody", {});
const foot = element("p", { className: "quiet" });
byId("rows", HTMLElement).append(element("table", {}, element("thead", {}, head), body), foot);

/**
 * Only the rows that have changed are replaced, so a selection in others lasts.
 * @param {Answer} answer
 */
export function showTable({ columns, rows }) {
  const classes = columns.map((column) => (isNumber(column) ? "number" : "text"));
  fill(head, columns.map(({ name, type }, i) => element("th", { className: classes[i], title: type, scope: "col" }, name)));
  const shown = rows.slice(0, mostRows);
  while (body.rows.length > shown.length) body.deleteRow(-1);
  shown.forEach((row, at) => fill(body.rows[at] ?? body.insertRow(), row.map((value, i) =>
    element("td", { className: value === null ? `${classes[i]} quiet` : classes[i] }, show(value)))));
  if (rows.length === 0) foot.textContent = "No rows.";
  else foot.textContent = rows.length > mostRows ? `The first ${counted(mostRows, "row")}; the shell prints them all.` : "";
}
