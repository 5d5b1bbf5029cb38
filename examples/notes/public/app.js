const form = /** @type {HTMLFormElement} */ (document.querySelector("#new"));
const list = /** @type {HTMLElement} */ (document.querySelector("ul"));
const problem = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));

/** @param {{ id: string, text: string }} note */
function row(note) {
  const [item, button] = [document.createElement("li"), document.createElement("button")];
  button.textContent = "Delete";
  button.onclick = () => confirm("Delete this note?") && fetch(`/notes/${note.id}`, { method: "DELETE" }).then(show);
  item.append(note.text, button);
  return item;
}

async function show() {
  list.replaceChildren(...(await (await fetch("/notes")).json()).map(row));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const response = await fetch("/notes", { method: "POST", body: new FormData(form).get("text") });
  problem.textContent = response.ok ? "" : await response.text();
  form.reset();
  await show();
});

await show();
