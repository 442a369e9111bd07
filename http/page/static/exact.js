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

/** A number, or a few strings: taking them together spares calls. */
const literals = /(?:"[^"\\]*(?:\\.[^"\\]*)*"[:, ]*){1,16}|-?\d[\d.eE+-]*/g;

/**
 * JSON.parse would round a number. So each is first set aside, and its place in
 * that list stands for it. A reviver would take several times as long as the walk.
 * @param {string} json
 * @returns {Value}
 */
export function parseExactly(json) {
  const /** @type {Exact[]} */ numbers = [];
  const numbered = json.replace(literals, (literal) => (literal[0] === '"' ? literal : String(numbers.push(new Exact(literal)) - 1)));
  /** @type {(value: any) => Value} */
  const restore = (value) => {
    if (typeof value === "number") return numbers[value];
    if (Array.isArray(value)) return value.map(restore);
    if (typeof value === "object") for (const name in value) value[name] = restore(value[name]);
    return value;
  };
  return restore(JSON.parse(numbered));
}

/** What has no shape, or would reorder the text around it. */
const controls = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Returns a value as text, with escapes for control characters other than line
 * breaks and tabs.
 * @param {Value} value
 * @returns {string}
 */
export function show(value) {
  const text = typeof value === "string" ? value : toJSON(value);
  return text.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {Value} value
 * @returns {string}
 */
export function toJSON(value) {
  if (value instanceof Exact) return value.digits;
  if (Array.isArray(value)) return `[${value.map(toJSON).join(", ")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, v]) => `${JSON.stringify(name)}: ${toJSON(v)}`).join(", ")}}`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const scientific = new Intl.NumberFormat("en", { notation: "scientific", maximumSignificantDigits: 3 });

/**
 * Writes a number in the few characters that fit beside an axis.
 * @param {number} number
 */
export function abbreviate(number) {
  const size = Math.abs(number);
  return (size >= 1e15 || (size > 0 && size < 1e-3) ? scientific : compact).format(number);
}

/**
 * Returns a value as near as a chart needs it, or null if it cannot be drawn.
 * @param {Value | undefined} value
 */
export function approximate(value) {
  const number = value instanceof Exact ? Number(value.digits) : NaN;
  return Number.isFinite(number) ? number : null;
}
