// The ask box: the query, and a field for each of its parameters.

import { byId, element } from "./dom.js";
import { parameterCount } from "./sql.js";

/** @import {Ask} from "./server.js" */

export class AskForm {
  #query = byId("query", HTMLTextAreaElement);
  #fields = byId("parameters", HTMLElement);
  /** What was typed for each parameter. It outlasts a field that goes while the query is edited. */
  /** @type {string[]} */ #values = [];

  /** @param {(ask: Ask) => void} onAsk */
  constructor(onAsk) {
    const form = byId("form", HTMLFormElement);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const parameters = Array.from(this.#fields.children, (_, i) => this.#values[i] ?? "");
      onAsk({ query: this.#query.value, parameters });
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      form.requestSubmit();
    });
    this.#query.addEventListener("input", () => this.#showFields());
  }

  get isEmpty() {
    return this.#query.value === "";
  }

  /** @param {Ask} ask */
  set({ query, parameters }) {
    this.#query.value = query;
    this.#values = [...parameters];
    this.#showFields();
  }

  #showFields() {
    this.#fields.replaceChildren(...Array.from({ length: parameterCount(this.#query.value) }, (_, i) => {
      const input = element("input", { value: this.#values[i] ?? "", spellcheck: false, autocomplete: "off" });
      input.addEventListener("input", () => (this.#values[i] = input.value));
      return element("label", {}, `$${i + 1}`, input);
    }));
  }
}
