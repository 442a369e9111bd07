// What the page needs to know of SQL: its names, its parameters and its types.

/** @import {Column} from "./server.js" */

/** The words that PostgreSQL does not take as a column's bare name. */
const reserved = new Set(`all analyse analyze and any array as asc asymmetric authorization binary both case cast
  check collate collation column concurrently constraint create cross current_catalog current_date current_role
  current_schema current_time current_timestamp current_user default deferrable desc distinct do else end except
  false fetch for foreign freeze from full grant group having ilike in initially inner intersect into is isnull join
  lateral leading left like limit localtime localtimestamp natural not notnull null offset on only or order outer
  overlaps placing primary references returning right select session_user similar some symmetric system_user table
  tablesample then to trailing true union unique user using variadic verbose when where window with`.split(/\s+/));

/** More fields than this would only be a slip of the hand, such as $1000000. */
const mostParameters = 100;

/** Quotes and comments, which hide a $n; words, which may hold one; and $n itself. */
const pieces = new RegExp([
  /[eE]'(?:[^'\\]|\\[^]|'')*'/, /'[^']*'/, /"[^"]*"/, /--.*/, /\/\*[^]*?\*\//,
  /\$(?<tag>[A-Za-z_]\w*|)\$[^]*?\$\k<tag>\$/, /[A-Za-z_][\w$]*/, /\$(?<number>\d+)/,
].map((piece) => piece.source).join("|"), "g");

/**
 * Returns a name as a query must write it.
 * @param {string} name
 */
export function spell(name) {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !reserved.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/**
 * Returns the highest $n in a query.
 * @param {string} query
 */
export function parameterCount(query) {
  let count = 0;
  for (const match of query.matchAll(pieces)) count = Math.max(count, Number(match.groups?.number ?? 0));
  return Math.min(count, mostParameters);
}

/** @param {Column} column */
export function isNumber({ type }) {
  return /^(smallint|integer|bigint|real|double precision|numeric(\(.*\))?)$/.test(type);
}

/** @param {Column} column */
export function isTime({ type }) {
  return /^(date|timestamp|timestamptz)(\(\d\))?$/.test(type);
}
