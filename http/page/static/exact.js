// Reads JSON with every number kept as it was written.

/** A number that has not passed through a float. */
export class Exact {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }

  toString() {
    return this.digits;
  }
}

/** @typedef {null | boolean | string | Exact | Value[] | {[name: string]: Value}} Value */

const literals = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g;

/**
 * JSON.parse would round a number before a reviver saw it. So each number is
 * first put in quotes, and marked apart from the strings.
 * @param {string} json
 * @returns {Value}
 */
export function parseExactly(json) {
  const marked = json.replace(literals, (literal, isName) => {
    if (isName) return literal;
    return literal.startsWith('"') ? `"s${literal.slice(1)}` : `"n${literal}"`;
  });
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== "string") return value;
    return value.startsWith("n") ? new Exact(value.slice(1)) : value.slice(1);
  });
}

/**
 * Returns a value as the server's own table shows it.
 * @param {Value} value
 * @returns {string}
 */
export function show(value) {
  return typeof value === "string" ? value : toJSON(value);
}

/**
 * @param {Value} value
 * @returns {string}
 */
function toJSON(value) {
  if (value instanceof Exact) return value.digits;
  if (Array.isArray(value)) return `[${value.map(toJSON).join(", ")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, v]) => `${JSON.stringify(name)}: ${toJSON(v)}`).join(", ")}}`;
}

/**
 * Returns a value as near as a chart needs it, or null if it cannot be drawn.
 * @param {Value | undefined} value
 */
export function approximate(value) {
  const number = value instanceof Exact ? Number(value.digits) : NaN;
  return Number.isFinite(number) ? number : null;
}
