// Serves the project's files, and a few endpoints that misbehave on request.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { PORT, DATA } = process.env;
const TYPES = { ".html": "text/html; charset=utf-8", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
const meetings = new Map();

const ROUTES = {
  /** Answers `status` and `body` after `delay` milliseconds. Any other parameter is a header. */
  async "/reply"(response, { status = 200, body = "", delay = 0, ...headers }) {
    await sleep(Number(delay));
    response.writeHead(Number(status), { "content-type": TYPES[".html"], ...headers }).end(body);
  },
  "/hang-up": (response) => response.destroy(),
  "/silence"() {},
  "/now": (response) => response.end(`${Date.now()}`),
  "/date": (response, { at }) => response.end(Number(at) > Date.now() ? "From the future" : "Accepted"),
  /** Sends its headers at once, and ends a little later. */
  async "/drip"(response, headers) {
    response.writeHead(200, headers).write("a");
    await sleep(900);
    response.end("b");
  },
  "/events": (response) => response.writeHead(200, { "content-type": "text/event-stream" }).write("data: Live\n\n"),
  "/cookies": (response, _, request) => ROUTES["/reply"](response, { body: `Sent [${request.headers.cookie ?? ""}]` }),
  "/headers": (response, { name }, request) => ROUTES["/reply"](response, { body: `Sent [${request.headers[name] ?? ""}]` }),
  "/echo": async (response, _, request) => ROUTES["/reply"](response, { body: await text(request) }),
  /** Asks for ann's password. */
  "/locked"(response, _, request) {
    const isAnn = request.headers.authorization === `Basic ${btoa("ann:pa:ss")}`;
    const demand = { status: 401, body: "Who is it?", "www-authenticate": 'Basic realm="shop"' };
    return ROUTES["/reply"](response, isAnn ? { body: "Welcome" } : demand);
  },
  /** A list on disk, which a POST adds to. */
  async "/list"(response, { name, delay = 0 }, request) {
    const [file, added] = [join(DATA, name), await text(request)];
    await sleep(Number(delay));
    appendFileSync(file, added);
    await ROUTES["/reply"](response, { body: `Stored [${readFileSync(file)}]` });
  },
  /** Answers only once two requests are waiting. */
  "/meet"(response, { name }) {
    const other = meetings.get(name);
    if (other) for (const each of [other, response]) each.end("Met");
    else meetings.set(name, response);
  },
};

function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://test");
  if (ROUTES[pathname]) return ROUTES[pathname](response, Object.fromEntries(searchParams), request);
  if (!TYPES[extname(pathname)] || !existsSync(`.${pathname}`)) return response.writeHead(404).end("No such file");
  const content = readFileSync(`.${pathname}`, "utf8")
    // This service under another site's name, and a server that the manifest does not know.
    .replaceAll("$TWIN", `http://127.0.0.1:${PORT}`)
    .replaceAll("$STRANGER", `http://127.0.0.1:${stranger.address().port}`);
  response.writeHead(200, { "content-type": TYPES[extname(pathname)] }).end(content);
}

const stranger = createServer(serve).listen(0, "127.0.0.1", () => createServer(serve).listen(PORT, "127.0.0.1"));
