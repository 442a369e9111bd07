// Shows a figure: lines over time, bars by key, or totals.

import { byId, element, fill } from "./dom.js";
import { approximate, show } from "./exact.js";
import { LineChart } from "./linechart.js";

/** @import {Figure, Labelled} from "./figure.js" */

export class Chart {
  #section = byId("figure", HTMLElement);
  #area = byId("chart", HTMLElement);
  /** @type {?LineChart} */ #lines = null;
  /** @type {?Figure} */ #figure = null;
  #onChoose;

  /** @param {(column: string) => void} onChoose is told the column that the reader wants drawn */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    // A canvas does not follow the style sheet by itself.
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.reset();
      this.show(this.#figure);
    });
  }

  /** @param {?Figure} figure */
  show(figure) {
    this.#figure = figure;
    this.#section.hidden = !figure;
    if (figure?.kind !== "lines" || !this.#lines?.update(figure)) this.reset();
    if (!figure) return;
    byId("chart-note", HTMLElement).textContent = figure.note;
    fill(byId("measures", HTMLElement), figure.choices.map((name) =>
      element("button", { ariaPressed: String(name === figure.drawn), onclick: () => this.#onChoose(name) }, name)));
    this.#area.className = figure.kind;
    if (figure.kind !== "lines") {
      fill(this.#area, figure.kind === "bars" ? bars(figure.entries) : figure.entries.map(total));
    } else if (!this.#lines) {
      this.#area.replaceChildren();
      this.#lines = new LineChart(this.#area, figure);
    }
  }

  /** Forgets the zoom and the hidden lines. */
  reset() {
    this.#lines?.destroy();
    this.#lines = null;
  }
}

/**
 * Bars start from zero, which lies further right if some are negative.
 * @param {Labelled[]} entries
 */
function bars(entries) {
  const sizes = entries.map(({ value }) => approximate(value) ?? 0);
  const low = Math.min(0, ...sizes);
  const span = Math.max(0, ...sizes) - low || 1;
  return entries.flatMap(({ label, value }, i) => {
    const bar = element("i", {});
    bar.style.marginLeft = `${(100 * (Math.min(sizes[i], 0) - low)) / span}%`;
    bar.style.width = `${(100 * Math.abs(sizes[i])) / span}%`;
    return [element("span", { title: label }, label), element("div", {}, bar), element("b", {}, show(value))];
  });
}

/** @param {Labelled} entry */
function total({ label, value }) {
  return element("div", {}, element("span", {}, label), element("b", {}, show(value)));
}
