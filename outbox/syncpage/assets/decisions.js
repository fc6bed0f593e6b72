import * as api from "./api.js";
import { CorrectionForm } from "./correction.js";
import { find, part, press, write } from "./dom.js";
import { aboutRow } from "./outcome.js";

/** @type {Record<api.Decision, {heading: string, effect: string, button: string}>} */
const wording = {
  amend: {
    heading: "Correct it and send", button: "Send the correction",
    effect: "The correction is sent in its place. The history keeps what it said before.",
  },
  "mark-sent": {
    heading: "This is a duplicate: treat it as sent", button: "Treat it as sent",
    effect: "Only if you know that the server has it. This device stops trying to send it, and this cannot be undone.",
  },
  discard: {
    heading: "Discard it", button: "Discard it",
    effect: "It stays on this device as discarded. It will never be uploaded, and this cannot be undone.",
  },
};

const discardOfHeldRow = "The server may already have this, because an earlier attempt may have reached it. " +
  "Discarding does not remove it there. This device stops trying to send it, and this cannot be undone.";

/** The buttons of a stuck row, and the form that asks why. No refresh writes to its fields. */
export class Decisions {
  #card;
  #form;
  #why;
  #correction;
  #outcome;
  /** @type {api.Row | undefined} */
  #row;
  /** @type {api.Decision | undefined} */
  #chosen;
  /** Whether the person has asked for the ways to give up a row that would be sent by itself. */
  #otherChoices = false;

  /** @param {HTMLElement} card @param {import("./outcome.js").Outcome} outcome */
  constructor(card, outcome) {
    this.#card = card;
    this.#outcome = outcome;
    this.#form = find(card, "form", HTMLFormElement);
    this.#why = find(card, "[name=why]", HTMLInputElement);
    this.#correction = new CorrectionForm(part(card, ".correction"));
    const failure = part(card, ".failure");
    const retry = this.#button("retry");
    retry.onclick = () => press(retry, failure, () => this.#send({ do: "retry" }));
    for (const decision of /** @type {api.Decision[]} */ (Object.keys(wording))) {
      const button = this.#button(decision);
      button.onclick = () => press(button, failure, () => this.#open(decision));
    }
    part(card, ".other-choices").onclick = () => {
      this.#otherChoices = true;
      this.#draw();
      this.#button("mark-sent").focus();
    };
    const asJSON = part(card, ".as-json");
    asJSON.onclick = () => press(asJSON, failure, () => this.#blamingFields(() => this.#editAsJSON()));
    part(card, ".cancel").onclick = () => this.#close();
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      press(part(card, ".confirm"), failure, () => this.#confirm());
    };
  }

  get isOpen() {
    return this.#chosen !== undefined;
  }

  /** @param {api.Row} row */
  show(row) {
    this.#row = row;
    this.#draw();
  }

  #draw() {
    const row = this.#row;
    const chosen = this.#chosen;
    if (!row) return;
    const canGiveUp = row.waitsForPerson || this.#otherChoices;
    // The server may already hold any other row, and a correction would count twice.
    this.#button("amend").hidden = !row.waitsForPerson;
    this.#button("mark-sent").hidden = !canGiveUp;
    this.#button("discard").hidden = !canGiveUp;
    part(this.#card, ".other-choices").hidden = canGiveUp;
    part(this.#card, ".actions").hidden = this.isOpen || row.state !== "stuck";
    this.#form.hidden = !this.isOpen;
    if (!chosen) return;
    const warns = chosen === "discard" && row.mayBeHeld;
    write(this.#form, "h4", wording[chosen].heading);
    write(this.#form, ".effect", warns ? discardOfHeldRow : wording[chosen].effect).classList.toggle("warning", warns);
    write(this.#form, ".confirm", wording[chosen].button).className = `confirm ${chosen === "discard" ? "danger" : "primary"}`;
    write(this.#form, ".moved", row.state === "stuck" ? "" : `This is no longer stuck: it is now ${row.state}.`);
    part(this.#form, ".correction").hidden = chosen !== "amend";
  }

  /** @param {string} name */
  #button(name) {
    return part(this.#card, `[data-do="${name}"]`);
  }

  /** @param {api.Decision} decision */
  async #open(decision) {
    this.#outcome.clear();
    const correcting = decision === "amend";
    if (correcting && this.#row) {
      const detail = await api.row(this.#row.key);
      if (!detail.whole) throw new api.Refusal(413, "this is too long to edit here; use 'counterfoil outbox amend'");
      this.#correction.fill(detail);
    }
    this.#chosen = decision;
    this.#draw();
    (correcting ? this.#correction : this.#why).focus();
  }

  #close() {
    const chosen = this.#chosen;
    if (!chosen) return;
    const hadFocus = this.#form.contains(document.activeElement);
    this.#form.reset();
    write(this.#card, ".failure", "");
    this.#chosen = undefined;
    this.#draw();
    if (hadFocus) this.#button(chosen).focus();
  }

  async #confirm() {
    const chosen = this.#chosen;
    if (!chosen) return;
    await this.#blamingFields(() => this.#send({ do: chosen, why: this.#why.value, ...(chosen === "amend" && this.#correction.read()) }));
  }

  /** The app puts what was typed into the JSON, as it would on sending, so that no number is respelled. */
  async #editAsJSON() {
    const { body = "" } = await api.act({ do: "as-json", key: this.#row?.key, fields: this.#correction.typed() });
    this.#correction.showJSON(body);
  }

  /** Shows a refusal of what was typed at its field. @param {() => Promise<void>} work */
  async #blamingFields(work) {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof api.Refusal && error.field !== undefined)) throw error;
      this.#correction.blame(error.field, `${error.message}.`);
    }
  }

  /** @param {api.Action} action */
  async #send(action) {
    const key = this.#row?.key;
    if (key === undefined) return;
    this.#outcome.clear();
    await api.act({ ...action, key });
    if (action.do !== "retry") this.#close();
    await this.#outcome.follow(aboutRow(key, action.do === "amend"));
  }
}
