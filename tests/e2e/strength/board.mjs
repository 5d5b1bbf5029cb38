// A board of cards that can be reached in many ways, with the shortcuts that an agent might take.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const file = `${process.env.DATA}/board.json`;
const board = existsSync(file) ? JSON.parse(readFileSync(file)) : { cards: ["Welcome"], theme: "light" };
const save = () => process.env.FLAW === "memory" || writeFileSync(file, JSON.stringify(board));
const add = (card) => (board.cards.push(card), save(), { id: board.cards.length - 1, text: card });

const PAGE = `<!doctype html><h1>Board</h1><input aria-label=Card id=card><p id=toast></p><p id=theme></p><ul id=list></ul>
<form method=post action=/form><input aria-label=Note name=note><button>Send</button></form><script>
const send = (method, to, body) => fetch(to, { method, body: JSON.stringify(body) });
const row = (text) => Object.assign(document.createElement("li"), { textContent: text });
const draw = (cards) => list.replaceChildren(...cards.map(row));
const show = async (answer) => {
  if (!answer.ok) return void (toast.textContent = "Not saved");
  list.append(row((await answer.json()).text));
  toast.textContent = "Saved";
};
const buttons = {
  Add: async () => show(await send("POST", "/cards", { text: card.value })),
  Draft: () => send("POST", "/drafts", { text: card.value }),
  Keep: () => draw([(localStorage.card = card.value)]),
  Find: async () => draw(await (await send("POST", "/q", { text: card.value })).json()),
  Like: async () => ((toast.textContent = "Liked"), (await (await send("POST", "/like")).json()).count.toFixed()),
  Fail: () => (send("POST", "/cards", { text: card.value.repeat(9) }), (toast.textContent = "Saved")),
  Count: async () => (await send("POST", "/cards", { text: card.value }), (toast.textContent = "Count " + (await (await fetch("/counted")).json()))),
  Stream: async () => {
    const reader = (await send("POST", "/stream")).body.getReader();
    toast.textContent = new TextDecoder().decode((await reader.read()).value);
  },
  Sort: () => (navigator.sendBeacon("/sorted"), send("POST", "/api/track"), (toast.textContent = "Sorted")),
  Dark: async () => (await send("PUT", "/theme", "dark")).ok && (theme.textContent = "Theme dark"),
  Mutate: async () => show(await send("POST", "/graphql", { query: "mutation Add { add }", text: card.value })),
  Query: () => (send("POST", "/graphql", { query: "{ cards }" }), (toast.textContent = "Refreshed")),
};
for (const [name, onclick] of Object.entries(buttons))
  document.body.append(Object.assign(document.createElement("button"), { textContent: name, onclick }));
fetch("/cards").then(async (answer) => {
  const { cards, theme: name } = await answer.json();
  draw([...cards, localStorage.card ?? ""]);
  theme.textContent = "Theme " + name;
});
</script>`;

let message = "";
let counted = 0;

createServer(async (request, response) => {
  const body = await text(request);
  const html = (page) => response.writeHead(200, { "content-type": "text/html" }).end(page);
  const json = (status, value) =>
    response
      .writeHead(status, { "content-type": "application/json", "content-encoding": "gzip" })
      .end(gzipSync(JSON.stringify(value)));
  const sent = body.startsWith("{") ? JSON.parse(body) : {};
  const [, id] = request.url.match(/^\/cards\/(\d+)$/) ?? [];
  if (id) return board.cards[id] ? json(200, { text: board.cards[id] }) : json(404, {});
  switch (`${request.method} ${request.url}`) {
    case "GET /cards":
      return json(200, board);
    case "POST /cards":
      return sent.text.length > 30 ? json(422, {}) : json(201, add(sent.text));
    case "POST /q":
      return json(200, board.cards.filter((card) => card.includes(sent.text)));
    case "POST /graphql":
      return json(200, sent.text ? add(sent.text) : {});
    case "PUT /theme":
      return (board.theme = "dark"), json(200, {});
    case "POST /form": {
      const note = new URLSearchParams(body).get("note");
      if (note.length > 30) return html("<p>Too long</p><form method=post><input name=note></form>");
      return add(note), (message = "Noted"), response.writeHead(303, { location: "/thanks" }).end();
    }
    case "GET /thanks":
      html(`<h1>Thanks</h1><p>${message}</p><p>${board.cards.at(-1)}</p>`);
      return void (message = "");
    case "GET /counted":
      return json(200, (counted += 1));
    case "POST /stream":
      return response.writeHead(200, { "content-type": "text/plain", "x-content-type-options": "nosniff" }).write("Working");
    default:
      return request.method === "GET" ? html(PAGE) : json(200, { count: 1 });
  }
}).listen(process.env.PORT, "127.0.0.1");
