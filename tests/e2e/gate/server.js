// A small app for HTTP paths. It keeps its notes in $STORE if that is set, and else in memory.
const fs = require("node:fs");
const zlib = require("node:zlib");
const { PORT, BIND = "127.0.0.1", STORE, OUTSIDE, WARM_UP = 0 } = process.env;
const notes = STORE && fs.existsSync(STORE) ? JSON.parse(fs.readFileSync(STORE)) : [];
let [visits, probes] = [0, 0];

function answer({ method, headers, url }, body, response) {
  const { pathname, searchParams } = new URL(`http://app${url}`);
  const query = Object.fromEntries(searchParams);
  const send = (status, content, extra) => {
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    response.writeHead(status, extra).end(isText ? content : JSON.stringify(content));
  };
  switch (pathname) {
    case "/": return send(200, probes < WARM_UP ? "warming up" : "Notebook");
    case "/health": return send(++probes < WARM_UP ? 503 : 200, "");
    case "/notes":
      if (method !== "POST") return send(200, notes);
      notes.push(body);
      if (STORE) fs.writeFileSync(STORE, JSON.stringify(notes));
      return send(201, { id: notes.length }, { Location: "/notes" });
    case "/mirror": return send(200, { method, headers, query, body });
    case "/json": return send(200, body);
    case "/visits": return send(200, { visits: ++visits });
    case "/login": return send(303, "", { "Set-Cookie": `user=${body}`, Location: "/mirror" });
    case "/redirect": return send(Number(query.status ?? 302), "", { Location: query.to ?? url });
    case "/latin1": return send(200, Buffer.from("café", "latin1"), { "Content-Type": "text/plain; charset=iso-8859-1" });
    case "/packed": {
      const pack = { br: zlib.brotliCompressSync, gzip: zlib.gzipSync, deflate: zlib.deflateSync }[query.as];
      return send(200, query.broken ? "plain" : pack("Notebook ".repeat(99)), { "Content-Encoding": query.as });
    }
    case "/cookie": return send(303, "", { "Set-Cookie": body, Location: "/mirror" });
    case "/page": return send(headers.accept.includes("text/html") ? 200 : 404, "Notebook");
    case "/huge": return send(200, Buffer.alloc(33 << 20, "x"));
    case "/events": {
      response.writeHead(200, { "Content-Type": "text/event-stream", ...(query.gzip && { "Content-Encoding": "gzip" }) });
      const stream = query.gzip ? zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH }) : response;
      if (query.gzip) stream.pipe(response);
      for (let tick = 0; tick < query.ticks; tick++) stream.write(`data: tick ${tick}\n\n`);
      stream.write("data: hello\n\ndata: total 4");
      return setTimeout(() => stream[query.ends ? "end" : "write"]("2\n\n"), 50);
    }
    case "/silent": return;
    case "/cut": return response.writeHead(200, { "Content-Length": 99 }).write("Notebook", () => response.destroy());
    case "/crash": return process.exit(9);
    case "/broken":
      console.error("the ledger is locked");
      return send(500, "Notebook");
    default: return send(404, "no such page");
  }
}

fs.appendFileSync(`${OUTSIDE}/servers`, `${process.pid} ${PORT}\n`);
require("node:http").createServer(async (request, response) => {
  let body = "";
  for await (const chunk of request) body += chunk;
  answer(request, body, response);
}).listen(PORT, BIND);
