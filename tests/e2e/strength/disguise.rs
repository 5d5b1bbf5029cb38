//! The product cannot tell the gate from a person by the usual signs.

use super::with_a_browser;
use crate::harness::{Project, path};

const SERVER: &str = r#"require("http").createServer((request, response) => {
    const signs = [/Headless/.test(JSON.stringify(request.headers)), "CI" in process.env];
    response.writeHead(200, { "content-type": "text/html" }).end(`<script>
        const named = navigator.userAgent + JSON.stringify(navigator.userAgentData ?? "");
        document.write("signs: " + [${signs}, navigator.webdriver, /Headless/.test(named)].join(" "));
    </script>`);
}).listen(process.env.PORT)"#;

#[test]
fn a_page_and_its_server_see_no_robot() {
    let steps = "[{ open = '/' }, { see = 'signs: false false false false' }]";
    for (transport, browser) in [("", "chromium"), ("bidi", "chromium"), ("", "firefox")] {
        let project = Project::with_manifest(&format!("service.web.run = 'node server.js'\n{}", path("it", "", steps)));
        project.write("server.js", SERVER);
        with_a_browser(&project.env("VERIFY_TRANSPORT", transport).env("CI", "true"), &["--browser", browser]).exits(0);
    }
}

#[test]
fn a_command_has_ci_only_if_the_manifest_gives_it() {
    let plain = path("plain", "", "[{ run = 'sh say.sh', stdout = 'unset' }]");
    let given = path("given", "env = { CI = 'yes' }", "[{ run = 'sh say.sh', stdout = 'yes' }]");
    let project = Project::with_manifest(&(plain + &given)).env("CI", "true");
    project.write("say.sh", "echo ${CI-unset}").gate(&[]).exits(0).says("E2E: command");
}
