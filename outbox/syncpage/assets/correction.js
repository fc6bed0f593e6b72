import { find, part, stamp, write } from "./dom.js";

/** @typedef {import("./api.js").Field} Field */

/** The fields of a correction: a row's simple values, or else all of it as JSON. */
export class CorrectionForm {
  #root;
  #json;
  /** @type {FieldInput[]} Empty while the row is edited as JSON. */
  #inputs = [];

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#json = find(root, "textarea", HTMLTextAreaElement);
  }

  /** @param {import("./api.js").Detail} detail */
  fill({ row, body, fields = [] }) {
    this.#json.value = body;
    this.#showInputs(fields.map((field) => new FieldInput(field, row.mayBeHeld)));
  }

  /** Puts all of the row, as JSON, in place of the fields. @param {string} body */
  showJSON(body) {
    this.#json.value = body;
    this.#showInputs([]);
    this.focus();
  }

  /** What has been typed into the fields, by name. */
  typed() {
    return textsOf(this.#inputs.filter((input) => input.isChanged));
  }

  /** Puts the cursor in the field at fault, or else in the first. */
  focus() {
    const first = this.#inputs.find((input) => input.field.atFault) ?? this.#inputs[0];
    (first?.input ?? this.#json).focus();
  }

  /**
   * Only changed fields are sent, so that the others keep their spelling. The one
   * at fault is sent too, since the app may be able to read it, as with "12,50".
   * @returns {import("./api.js").Correction}
   */
  read() {
    if (this.#inputs.length === 0) return { body: this.#json.value };
    for (const input of this.#inputs) input.clearBlame();
    return { fields: textsOf(this.#inputs.filter((input) => input.isChanged || input.field.atFault)) };
  }

  /** Shows a message at the field that it is about. @param {string} name @param {string} message */
  blame(name, message) {
    const blamed = this.#inputs.find((input) => input.field.name === name);
    blamed?.blame(message);
    blamed?.input.focus();
  }

  /** @param {FieldInput[]} inputs */
  #showInputs(inputs) {
    this.#inputs = inputs;
    part(this.#root, ".fields").replaceChildren(...inputs.map((input) => input.element));
    part(this.#root, ".json").hidden = inputs.length > 0;
    part(this.#root, ".as-json").hidden = inputs.length === 0;
  }
}

/** @param {FieldInput[]} inputs @returns {Record<string, string>} */
function textsOf(inputs) {
  return Object.fromEntries(inputs.map((input) => [input.field.name, input.text]));
}

/** One field, with its label and the hint beneath it. */
class FieldInput {
  element = stamp("field");
  input = find(this.element, "input", HTMLInputElement);
  #initial;

  /** @param {Field} field @param {boolean} keepsId The server may hold the row, and under a new id it would count twice. */
  constructor(field, keepsId) {
    this.field = field;
    write(this.element, "bdi", field.label);
    this.input.dataset.field = field.name;
    if (field.type === "time") {
      this.input.type = "datetime-local";
      this.input.step = "1";
      this.input.value = field.time ? wallClock(new Date(field.time)) : "";
    } else {
      this.input.value = field.value;
    }
    this.#initial = this.input.value;
    if (field.atFault) this.blame(field.value ? `The server refused “${field.value}”.` : "The server needs this.");
    if (field.isId && keepsId) {
      this.input.readOnly = true;
      write(this.element, ".hint", "This cannot change, because the server may already have it.");
    } else if (field.suggestion) {
      const suggest = part(this.element, "button");
      suggest.hidden = false;
      suggest.onclick = () => { this.input.value = field.suggestion ?? ""; };
    }
  }

  get isChanged() {
    return this.input.value !== this.#initial;
  }

  get text() {
    const { value } = this.input;
    return this.field.type === "time" && value ? withOffset(new Date(value)) : value;
  }

  /** @param {string} message */
  blame(message) {
    this.input.setAttribute("aria-invalid", "true");
    write(this.element, ".hint", message);
  }

  clearBlame() {
    if (!this.input.hasAttribute("aria-invalid")) return;
    this.input.removeAttribute("aria-invalid");
    write(this.element, ".hint", "");
  }
}

const msPerMinute = 60_000;

/** A time as this device's clock shows it, such as 2026-03-01T09:30:00. @param {Date} time */
function wallClock(time) {
  return new Date(time.getTime() - time.getTimezoneOffset() * msPerMinute).toISOString().replace(/\.\d+Z$/, "");
}

/** The same with the device's offset, such as 2026-03-01T09:30:00+07:00. @param {Date} time */
function withOffset(time) {
  const minutesEast = -time.getTimezoneOffset();
  const hoursAndMinutes = new Date(Math.abs(minutesEast) * msPerMinute).toISOString().slice(11, 16);
  return `${wallClock(time)}${minutesEast < 0 ? "-" : "+"}${hoursAndMinutes}`;
}
