import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Store } from "./store.js";

function emptyStore(context) {
  const folder = mkdtempSync(join(tmpdir(), "notes-"));
  context.after(() => rmSync(folder, { recursive: true }));
  return new Store(join(folder, "notes.json"));
}

test("a note is stored without the space around it", (context) => {
  const store = emptyStore(context);
  store.add("  Milk ");
  assert.equal(new Store(store.file).list()[0].text, "Milk");
});

test("an empty note is refused", (context) => {
  assert.throws(() => emptyStore(context).add(" "), RangeError);
});

test("removing a note leaves the others", (context) => {
  const store = emptyStore(context);
  const [milk, eggs] = [store.add("Milk"), store.add("Eggs")];
  store.remove(milk.id);
  assert.deepEqual(store.list(), [eggs]);
});
