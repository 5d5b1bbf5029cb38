import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Store } from "./store.js";

const store = new Store(process.env.NOTES_FILE ?? "notes.json");

/** @param {string} name */
const asset = (name) => readFileSync(new URL(`public/${name}`, import.meta.url), "utf8");

/** With BROKEN=1 the form's id is changed in the page alone, which no unit test can see. */
const page = () => (process.env.BROKEN ? asset("index.html").replace('id="new"', 'id="new-note"') : asset("index.html"));

/**
 * @param {import("node:http").IncomingMessage} request
 * @returns {Promise<[status: number, type: string, body: string]>}
 */
async function answer(request) {
  const route = `${request.method} ${request.url}`;
  if (route === "GET /") return [200, "text/html", page()];
  if (route === "GET /app.js") return [200, "text/javascript", asset("app.js")];
  if (route === "GET /notes") return [200, "application/json", JSON.stringify(store.list())];
  if (route === "POST /notes") return [201, "application/json", JSON.stringify(store.add(await text(request)))];
  if (!route.startsWith("DELETE /notes/")) return [404, "text/plain", "Not found"];
  store.remove(route.slice("DELETE /notes/".length));
  return [204, "text/plain", ""];
}

createServer(async (request, response) => {
  const [status, type, body] = await answer(request).catch(
    (error) => /** @type {const} */ ([error instanceof RangeError ? 422 : 500, "text/plain", error.message]),
  );
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}).listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
