// Serves HTTPS on $PORT and HTTP on $ADMIN, with a certificate that is new at each start.
const { execSync } = require("node:child_process");
const { PORT, ADMIN } = process.env;
const pem = execSync("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=dev -keyout - 2>/dev/null");
const map = { version: 3, sources: ["src/cart.ts"], names: [], mappings: "AAAA" };

function answer({ url }, response) {
  const { pathname, searchParams } = new URL(url, "https://app");
  const to = searchParams.get("to");
  const send = (type, body) => response.writeHead(200, { "Content-Type": type }).end(body);
  switch (pathname) {
    case "/redirect": return response.writeHead(302, { Location: to }).end();
    case "/script": return send("text/html", `<h1>Shop</h1><script src="${to}"></script>`);
    case "/quiet.js": return send("text/javascript", "");
    case "/throws.js": return send("text/javascript", "throw new Error('no cart');\n//# sourceMappingURL=/map");
    case "/map": return send("application/json", JSON.stringify(map));
    default: return send("text/html", "<h1>Shop</h1>");
  }
}

if (ADMIN) require("node:http").createServer((_, response) => response.end("metrics")).listen(ADMIN, "127.0.0.1");
require("node:https").createServer({ key: pem, cert: pem }, answer).listen(PORT, "127.0.0.1");
