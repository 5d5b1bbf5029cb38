// Stands before a real driver as a Grid in a container does: it announces a socket where nothing can be reached.
const http = require("node:http");
const net = require("node:net");
const driver = { host: "127.0.0.1", port: process.argv[2] };

const grid = http.createServer((request, response) => {
  const path = request.url.replace("/wd/hub", "");
  const asking = http.request({ ...driver, path, method: request.method, headers: request.headers }, async (answer) => {
    let body = "";
    for await (const chunk of answer) body += chunk;
    const announced = '"se:vncEnabled":false,"webSocketUrl":"ws://127.0.0.1:0/session/$1/se/bidi"';
    response.writeHead(answer.statusCode, { "Content-Type": "application/json" });
    response.end(body.replace(/"webSocketUrl":"ws:[^"]*\/(\w+)"/, announced));
  });
  request.pipe(asking);
});

grid.on("upgrade", ({ url, headers }, socket) => {
  const session = url.match(/^(\/session\/\w+)\/se\/bidi$/)?.[1];
  if (!session) return socket.destroy();
  const node = net.connect(driver);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  node.write(`GET ${session} HTTP/1.1\r\n${lines.join("")}\r\n`);
  for (const end of [socket, node]) end.on("error", () => {});
  socket.pipe(node).pipe(socket);
});

grid.listen(process.argv[3], "127.0.0.1");
