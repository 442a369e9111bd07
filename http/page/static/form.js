// The ask box: the query, and a field for each of its parameters.

import { byId, element } from "./dom.js";
import { parameterCount } from "./sql.js";

/** @import {Ask} from "./server.js" */

export class AskForm {
  #query = byId("query", HTMLTextAreaElement);
  #fields = byId("parameters", HTMLElement);
  // What was typed for a parameter outlasts its field, which may go while the query is edited.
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

  /** Fields that stay are not made anew, so that the one with the focus keeps it. */
  #showFields() {
    const count = parameterCount(this.#query.value);
    while (this.#fields.children.length > count) this.#fields.lastChild?.remove();
    for (let i = this.#fields.children.length; i < count; i++) {
      const input = element("input", { spellcheck: false, autocomplete: "off" });
      input.addEventListener("input", () => (this.#values[i] = input.value));
      this.#fields.append(element("label", {}, `$${i + 1}`, input));
    }
    this.#fields.querySelectorAll("input").forEach((input, i) => (input.value = this.#values[i] ?? ""));
  }
}
