// Decides how an answer is drawn. Nothing here touches the page.

import { approximate, show, toJSON } from "./exact.js";
import { isNumber, isTime } from "./sql.js";

/** @import {Value} from "./exact.js" */
/** @import {Answer, View} from "./server.js" */

/**
 * @typedef {{label: string, value: Value}} Labelled
 * @typedef {{label: string, values: (Value | undefined)[]}} Line A time with no row has no value.
 * @typedef {{kind: "lines", seconds: number[], times: string[], lines: Line[]}} Lines
 * @typedef {{kind: "bars" | "totals", entries: Labelled[]}} Entries
 * @typedef {(Lines | Entries) & {choices: string[], drawn: string, note: string}} Figure
 *   `choices` are the columns that could be drawn, and `note` says what is left out.
 */

const mostLines = 8;
const mostBars = 30;

/**
 * @param {Answer} answer
 * @param {View[]} views they tell a key that is a number from a measure
 * @param {string} draw the column wished for
 * @returns {?Figure}
 */
export function figureOf(answer, views, draw) {
  const { columns, rows } = answer;
  const { time, keys, values } = roles(answer, views);
  if (rows.length === 0 || values.length === 0) return null;
  if (time === undefined && keys.length === 0) {
    const entries = values.map((i) => ({ label: columns[i].name, value: rows[0][i] }));
    return rows.length === 1 ? { kind: "totals", entries, choices: [], drawn: "", note: "" } : null;
  }
  const value = values.find((i) => columns[i].name === draw) ?? values[0];
  const common = { choices: values.map((i) => columns[i].name), drawn: columns[value].name };
  const label = (/** @type {Value[]} */ row) => (keys.length > 0 ? keys.map((i) => show(row[i])).join(" · ") : common.drawn);
  if (time === undefined) {
    const note = rows.length > mostBars ? `The first ${mostBars} rows of ${rows.length}.` : "";
    return { kind: "bars", entries: rows.slice(0, mostBars).map((row) => ({ label: label(row), value: row[value] })), note, ...common };
  }
  const lines = linesOf(rows, { time, keys, value }, label);
  return lines && { ...lines, ...common };
}

/**
 * Returns a time or a date in Unix seconds, or null for a null or an infinity.
 * @param {string} time
 */
export function secondsOf(time) {
  const milliseconds = /^\d{4}-\d\d-\d\d(T|$)/.test(time) ? Date.parse(time) : NaN;
  return Number.isNaN(milliseconds) ? null : milliseconds / 1000;
}

/**
 * Sorts the columns, by index, into the time, the keys and the values.
 * @param {Answer} answer
 * @param {View[]} views
 */
function roles({ columns, rows }, views) {
  const keyNames = new Set(views.flatMap((view) => view.keys.map(({ name }) => name)));
  const measureNames = new Set(views.flatMap((view) => view.measures.map(({ name }) => name)));
  const indexes = [...columns.keys()];
  const keys = indexes.filter((i) =>
    !measureNames.has(columns[i].name) && (keyNames.has(columns[i].name) || !isNumber(columns[i])));
  // Several rows must differ in something, such as a computed weekday.
  if (keys.length === 0 && rows.length > 1 && columns.length > 1) keys.push(0);
  const time = keys.find((i) => isTime(columns[i]));
  return { time, keys: keys.filter((i) => i !== time), values: indexes.filter((i) => !keys.includes(i) && isNumber(columns[i])) };
}

/**
 * Returns a line per key, or null if a line would have two values at one time.
 * Two keys may share a label, as a null and the text "null" do.
 * @param {Value[][]} rows
 * @param {{time: number, keys: number[], value: number}} columns
 * @param {(row: Value[]) => string} labelOf
 * @returns {?(Lines & {note: string})}
 */
function linesOf(rows, { time, keys, value }, labelOf) {
  const distinct = [...new Set(rows.map((row) => row[time]))].map(String);
  const finite = distinct.map((text) => ({ text, seconds: secondsOf(text) ?? NaN }))
    .filter(({ seconds }) => !Number.isNaN(seconds)).sort((a, b) => a.seconds - b.seconds);
  const times = finite.map(({ text }) => text);
  const /** @type {Map<Value, number>} */ places = new Map(times.map((text, i) => [text, i]));
  const /** @type {Map<string, {label: string, size: number, at: Map<number, Value>}>} */ byKey = new Map();
  for (const row of rows) {
    const place = places.get(row[time]);
    if (place === undefined) continue;
    const key = keys.map((i) => toJSON(row[i])).join();
    let line = byKey.get(key);
    if (!line) byKey.set(key, (line = { label: labelOf(row), size: 0, at: new Map() }));
    if (line.at.has(place)) return null;
    line.at.set(place, row[value]);
    line.size += Math.abs(approximate(row[value]) ?? 0);
  }
  // In the order of their labels, lines keep their colours while their sizes change.
  const lines = [...byKey.values()].sort((a, b) => b.size - a.size).slice(0, mostLines)
    .sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }))
    .map(({ label, at }) => ({ label, values: times.map((_, place) => at.get(place)) }));
  const note = [
    byKey.size > mostLines ? `The ${mostLines} largest of ${byKey.size} lines.` : "",
    finite.length < distinct.length ? "Rows with no finite time are in the table only." : "",
  ].join(" ").trim();
  return times.length > 0 ? { kind: "lines", seconds: finite.map(({ seconds }) => seconds), times, lines, note } : null;
}
