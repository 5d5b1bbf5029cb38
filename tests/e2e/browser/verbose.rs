//! `-v` says where a step's time went.

use crate::harness::{Project, path};

const PAGE: &str = "<input aria-label=Key><button onclick=\"fetch('/slow'); setTimeout(() => {}, 900)\">Save</button>
<script>setInterval(() => {}, 5000); fetch('/silent')</script>";
const SERVER: &str = "require('http').createServer((request, response) => {
  if (request.url == '/') response.setHeader('content-type', 'text/html').end(require('fs').readFileSync('index.html'));
  else if (request.url != '/silent') setTimeout(() => response.end(), 400);
}).listen(process.env.PORT)";

#[test]
fn it_names_each_wait_and_what_was_given_up_on_and_shows_no_secret() {
    let steps = r#"[{ open = "/" }, { fill = "Key", with = "{{env.KEY}}" }, { click = "Save" },
        { get = "/slow?key={{env.KEY}}" }, { see = "Save" }]"#;
    let project =
        Project::with_manifest(&format!("[service.web]\nrun = 'node server.js'\n{}", path("save", "", steps)));
    let project = project.env("KEY", "sk/live 1234");
    project.write("index.html", PAGE).write("server.js", SERVER);
    let run = project.gate(&["-v"]).exits(0).says("service `web` passed in").never_says("asking the browser");
    let under_step = |number: usize| {
        let lines = run.stderr.lines().skip_while(|line| !line.contains(&format!("save step {number} took"))).skip(1);
        lines.take_while(|line| !line.contains("save step")).collect::<Vec<_>>().join("\n")
    };
    assert!(under_step(2).contains("/silent"), "{run}");
    assert!(under_step(2).contains("gave up"), "{run}");
    assert!(under_step(4).contains("/slow?key=*** answered 200 in"), "{run}");
    project
        .gate(&["-vv"])
        .exits(0)
        .says("asking the browser")
        .says(r#""awaited":"#)
        .never_says("sk/live")
        .never_says("live+1234");
}
