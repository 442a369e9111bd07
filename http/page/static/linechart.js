// Draws values over time, with uPlot.

import { abbreviate, approximate, show } from "./exact.js";

/** @import {Value} from "./exact.js" */
/** @import {Lines} from "./figure.js" */

const height = 280;
const day = 86400;

/** A chart that lasts from one refresh to the next, and with it the zoom and the hidden lines. */
export class LineChart {
  #figure;
  #plot;
  #resizing;

  /**
   * @param {HTMLElement} parent
   * @param {Lines} figure
   */
  constructor(parent, figure) {
    this.#figure = figure;
    this.#plot = new uPlot(this.#options(parent), dataOf(figure), parent);
    this.#resizing = new ResizeObserver(() =>
      requestAnimationFrame(() => this.#plot.setSize({ width: parent.clientWidth, height })));
    this.#resizing.observe(parent);
  }

  /**
   * Shows new values for the same lines, or reports false if the lines differ.
   * @param {Lines} figure
   */
  update(figure) {
    const [old, labels] = [this.#figure, (/** @type {Lines} */ f) => JSON.stringify(f.lines.map(({ label }) => label))];
    if (labels(figure) !== labels(old)) return false;
    const { min = -Infinity, max = Infinity } = this.#plot.scales.x;
    const zoomed = min > old.seconds[0] || max < old.seconds[old.seconds.length - 1];
    this.#figure = figure;
    this.#plot.setData(dataOf(figure), !zoomed);
    if (zoomed) this.#plot.redraw();
    return true;
  }

  destroy() {
    this.#resizing.disconnect();
    this.#plot.destroy();
  }

  /**
   * @param {HTMLElement} parent
   * @returns {uPlot.Options}
   */
  #options(parent) {
    const style = getComputedStyle(parent);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    const grid = { stroke: color("line"), width: 1 };
    const axis = { stroke: color("quiet"), font: `12px ${style.fontFamily}`, grid, ticks: { show: false } };
    // With the pointer elsewhere, the legend shows the latest values.
    const pointed = (/** @type {?number} */ index) => index ?? this.#figure.times.length - 1;
    return {
      width: parent.clientWidth,
      height,
      padding: [12, 20, 0, 0],
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "UTC"),
      cursor: { y: false },
      scales: {
        x: { range: (_, min, max) => (this.#figure.times.length > 1 ? [min, max] : around(this.#figure.seconds[0])) },
        y: { range: (_, min, max) => uPlot.rangeNum(Math.min(min, 0), Math.max(max, 0), 0.1, true) },
      },
      axes: [
        { ...axis, size: 32, gap: 9, space: 76, grid: { show: false }, values: (_, ticks, _axis, _space, step) => ticks.map((t) => tickLabel(t, step)) },
        { ...axis, size: 56, space: 36, values: (_, ticks) => ticks.map(abbreviate) },
      ],
      series: [
        { label: "at", value: (_plot, _value, _series, index) => this.#figure.times[pointed(index)] },
        ...this.#figure.lines.map(({ label }, i, lines) => /** @type {uPlot.Series} */ ({
          label,
          stroke: color(`series-${i}`),
          fill: lines.length === 1 ? color("wash") : undefined,
          width: 1.75,
          spanGaps: true,
          points: { space: 24, fill: color(`series-${i}`) },
          value: (_plot, _value, _series, index) => legendText(this.#figure.lines[i].values[pointed(index)]),
        })),
      ],
    };
  }
}

/**
 * @param {Lines} figure
 * @returns {uPlot.AlignedData}
 */
function dataOf({ seconds, lines }) {
  return [seconds, ...lines.map(({ values }) => values.map(approximate))];
}

/** @param {Value | undefined} value */
function legendText(value) {
  return value === undefined ? "–" : show(value);
}

/**
 * @param {number} seconds
 * @returns {[number, number]}
 */
function around(seconds) {
  return [seconds - day, seconds + day];
}

/**
 * Names a tick in UTC, as finely as the step between ticks needs.
 * @param {number} seconds
 * @param {number} step
 */
function tickLabel(seconds, step) {
  const time = new Date(seconds * 1000);
  if (step < day && seconds % day !== 0) return time.toISOString().slice(11, step < 60 ? 19 : 16);
  const /** @type {Intl.DateTimeFormatOptions} */ parts = step < 28 * day ? { day: "numeric" } : { year: "numeric" };
  return time.toLocaleDateString("en-GB", { timeZone: "UTC", month: "short", ...parts });
}
