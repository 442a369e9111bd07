// Shows why an ask gave no answer, and where in the query.

import { byId, element, fill } from "./dom.js";

/** @import {Problem} from "./server.js" */

/** How many characters of the query stand on each side of the place. */
const context = 60;

/**
 * @param {Problem[]} problems none hides the box
 * @param {string} query
 */
export function showErrors(problems, query) {
  const box = byId("errors", HTMLElement);
  box.hidden = problems.length === 0;
  fill(box, problems.flatMap(({ message, position }) =>
    [element("p", {}, message), ...(position > 0 ? [excerpt(query, position - 1)] : [])]));
}

/**
 * @param {string} query
 * @param {number} byteOffset
 */
function excerpt(query, byteOffset) {
  const at = new TextDecoder().decode(new TextEncoder().encode(query).subarray(0, byteOffset)).length;
  const before = query.slice(Math.max(0, at - context), at).split("\n").at(-1) ?? "";
  const [, word = "", after = ""] = /^([\p{L}\p{N}_$]+|.)?(.*)/u.exec(query.slice(at, at + context)) ?? [];
  return element("pre", {}, before, element("mark", {}, word || " "), after);
}
