import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

/** @typedef {{ id: string, text: string }} Note */

/** Notes, kept in one JSON file. */
export class Store {
  /** @param {string} file */
  constructor(file) {
    this.file = file;
  }

  /** @returns {Note[]} */
  list() {
    return existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : [];
  }

  /** @param {string} text @returns {Note} */
  add(text) {
    if (!text.trim()) throw new RangeError("A note cannot be empty");
    const note = { id: randomUUID(), text: text.trim() };
    writeFileSync(this.file, JSON.stringify([...this.list(), note]));
    return note;
  }

  /** @param {string} id */
  remove(id) {
    writeFileSync(this.file, JSON.stringify(this.list().filter((note) => note.id !== id)));
  }
}
