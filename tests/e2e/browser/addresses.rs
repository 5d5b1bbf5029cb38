//! A service is reached by a name that dev servers trust, wherever it listens.

use super::site::alone;
use crate::harness::Project;

/// As a dev server does, it gives its scripts only to pages at the host that it trusts.
const SERVER: &str = r#"
const { PORT, BIND, TRUSTED } = process.env;
require("http").createServer(({ url, headers }, response) => {
  if (url === "/login") return response.writeHead(200, { "set-cookie": "user=ann" }).end();
  if (url === "/app.js") {
    const isTrusted = !TRUSTED || new URL(headers.referer).hostname === TRUSTED;
    response.writeHead(isTrusted ? 200 : 403, { "content-type": "text/javascript" });
    return response.end("add.onclick = () => { add.after('Added'); document.cookie = 'cart=1' }");
  }
  response.writeHead(200, { "content-type": "text/html" });
  response.end(`<p>Sent ${headers.cookie}</p><button id=add>Add</button><script src=/app.js></script>`);
}).listen(PORT, BIND);
"#;

/// Walks a path that signs in at `login`, and passes cookies both ways between HTTP steps and the browser.
fn passes(browser: &str, service: &str, login: &str) {
    let manifest = format!(
        "[settings]\nbrowser = '{browser}'\ntimeout = '15s'
        [service.web]\nrun = 'node server.js'\n{service}
        [[feature]]\nid = 'add'
        steps = [
          {{ get = '{login}' }},
          {{ open = '/' }},
          {{ see = 'user=ann' }},
          {{ click = 'Add' }},
          {{ see = 'Added' }},
          {{ get = '{{{{web.url}}}}', contains = 'cart=1' }},
          {{ run = 'node -e \"fetch(process.argv[1]).then(it => console.log(it.status))\" {{{{web.url}}}}', stdout = '200' }},
        ]"
    );
    let project = Project::new();
    project.write("server.js", SERVER).write("features.toml", manifest);
    alone(|| project.gate(&[])).exits(0);
}

#[test]
fn a_dev_server_that_trusts_only_localhost_serves_its_page() {
    for browser in ["chromium", "firefox"] {
        passes(browser, "env = { BIND = '127.0.0.1', TRUSTED = 'localhost' }", "/login");
    }
}

#[test]
fn a_service_on_ipv6_alone_shares_its_cookies() {
    // Containers often have no IPv6.
    if std::net::TcpListener::bind("[::1]:0").is_ok() {
        passes("chromium", "env = { BIND = '::1' }", "/login");
    }
}

#[test]
fn a_manifest_that_spells_the_number_keeps_it() {
    let env = "env = { BIND = '127.0.0.1', TRUSTED = '127.0.0.1' }";
    passes("chromium", env, "http://127.0.0.1:{{web.port}}/login");
    passes("chromium", &format!("{env}\nhost = '127.0.0.1'"), "/login");
}
