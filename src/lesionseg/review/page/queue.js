// The folder's photographs, as the server has them, and the decisions on their way to it.

import { Outline } from "./outline.js";

const AHEAD = 3, MOST_UNDONE = 20, MOST_KEPT_ALIVE = 30_000; // browsers allow 64 KB in flight

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Run `lesionseg review` again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function fetchPicture(item, sharp = false) {
  return createImageBitmap(await (await ask(`pictures/${item.id}${sharp ? "?sharp" : ""}`)).blob());
}

export const isOpen = (item) => item.status === "predicted";

export class Queue {
  saving = new Map(); // item -> its decision's promise
  drafts = new Map(); // item -> { detail, outline }, with changes that are not accepted yet
  #loaded = new Map();
  #decided = [];

  static async open() {
    return Object.assign(new Queue(), await (await ask("queue")).json());
  }

  get canUndo() { return this.#decided.length > 0; }
  get hasUnsaved() { return this.saving.size > 0 || this.drafts.size > 0; }

  /** Those that await a decision, from the one after `item` onwards. */
  after(item) {
    const at = this.items.indexOf(item) + 1;
    const around = [...this.items.slice(at), ...this.items.slice(0, at)];
    return around.filter((other) => isOpen(other) && !other.skipped && !this.saving.has(other));
  }

  /** A photograph's picture and outline. The next few are then fetched, one at a time. */
  async load(item) {
    const wanted = [item, ...this.after(item).slice(0, AHEAD)];
    for (const other of this.#loaded.keys()) if (!wanted.includes(other)) this.#loaded.delete(other);
    const { picture, detail, outline } = await this.#fetch(item).catch((error) => {
      this.#loaded.delete(item);
      throw error;
    });
    (async () => {
      for (const other of wanted) if (this.#loaded.has(item)) await this.#fetch(other).catch(() => {});
    })();
    const draft = this.drafts.get(item);
    const fits = draft?.detail.item.version === detail.item.version;
    if (draft && !fits) outline.takeStrokes(draft.outline);
    this.drafts.delete(item);
    Object.assign(item, detail.item);
    return { item, picture, detail, outline: fits ? draft.outline : outline };
  }

  /** Keep changes for when the person comes back to this photograph. */
  putAside({ item, detail, outline }) {
    if (outline?.isChanged) this.drafts.set(item, { detail, outline });
  }

  /** The page moves on without waiting. If saving fails, the changes come back as a draft. */
  async decide({ item, detail, outline }, action) {
    const decision = { item, detail, outline };
    if (action === "skip") this.putAside(decision);
    this.#decided = [...this.#decided, decision].slice(-MOST_UNDONE);
    try {
      await this.#send(item, { action, ...(action === "accept" && outline.edit) });
    } catch (error) {
      this.#decided = this.#decided.filter((other) => other !== decision);
      this.#loaded.clear(); // what changed this mask may have changed those fetched ahead
      this.putAside(decision);
      throw error;
    }
  }

  /** Take back the last decision, and give its photograph. */
  async undo() {
    const decision = this.#decided.pop();
    await this.saving.get(decision.item);
    await this.#send(decision.item, { action: "undo" });
    this.putAside(decision);
    return decision.item;
  }

  async #send(item, decision) {
    const body = JSON.stringify({ ...decision, version: item.version });
    const options = { method: "POST", body, keepalive: body.length < MOST_KEPT_ALIVE };
    const saved = ask(`decisions/${item.id}`, options).then((response) => response.json());
    this.#loaded.delete(item);
    this.saving.set(item, saved.then((now) => Object.assign(item, now), () => {}));
    try {
      Object.assign(item, await saved);
    } finally {
      this.saving.delete(item);
    }
  }

  #fetch(item) {
    const both = async () => {
      await this.saving.get(item);
      const detail = ask(`outlines/${item.id}`).then((response) => response.json());
      const found = await Promise.all([fetchPicture(item), detail]);
      const outline = new Outline(found[1]);
      outline.draw();
      return { picture: found[0], detail: found[1], outline };
    };
    if (!this.#loaded.has(item)) this.#loaded.set(item, both());
    return this.#loaded.get(item);
  }
}
