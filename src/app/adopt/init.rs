//! Writes a first manifest for the project in a folder.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::toml_string;
use crate::plan::files::WorkTree;
use crate::plan::verifier;

const FIRST_FEATURE: &str = r#"
[[feature]]
id = "first"
title = "The first thing that a user can do"
criteria = ["Replace this with what a user does, and what they then see"]
# It stays unproven until it has steps, such as:
"#;
const NO_SERVICE: &str = r#"
# No server was recognised. If the project has one, say how it starts:
# [service.web]
# run = "./serve --port $PORT"
"#;
const BROWSER_STEPS: &str = r#"# steps = [
#   { open = "/" },
#   { fill = "Name", with = "Ann {{unique}}" },
#   { click = "Save" },
#   { see = "Ann {{unique}}" },
# ]
"#;
const HTTP_STEPS: &str = r#"# steps = [
#   { post = "/items", json = { name = "{{unique}}" }, save = { id = "$.id" } },
#   { get = "/items/{{id}}", expect = { "$.name" = "{{unique}}" } },
# ]
"#;
const COMMAND_STEPS: &str = "# steps = [{ run = \"./app greet {{unique}}\", stdout = \"Hello, {{unique}}\" }]\n";

pub struct Draft {
    /// The verifiers, settings and service.
    pub head: String,
    pub feature: String,
    pub verifiers: Vec<String>,
    pub has_pages: bool,
}

pub fn draft(folder: &Path) -> Result<Draft> {
    let files = WorkTree(folder);
    let mut verifiers = verifier::load_all(&files)?;
    verifiers.retain(|verifier| !verifier.recognise.is_empty() && verifier.recognises(&files));
    // A stray script does not make a project of another stack a Python one.
    let has_own_file = |verifier: &std::sync::Arc<verifier::Verifier>| {
        verifier.is_declared(&files) || verifier.server(&files).is_some()
    };
    if verifiers.iter().any(has_own_file) {
        verifiers.retain(has_own_file);
    }
    let server =
        verifiers.iter().filter_map(|verifier| verifier.server(&files)).max_by_key(|server| server.has_pages).or_else(
            || {
                let run = "python3 -m http.server $PORT --bind 127.0.0.1".into();
                folder.join("index.html").exists().then_some(verifier::Server { run, setup: None, has_pages: true })
            },
        );
    let verifiers: Vec<_> = verifiers.iter().map(|verifier| verifier.name.clone()).collect();
    let mut head = String::new();
    match &verifiers[..] {
        [] => head.push_str("# Checks that must pass, such as:\n# [check.test]\n# run = \"make test\"\n"),
        names => {
            let names: Vec<_> = names.iter().map(|name| toml_string(name)).collect();
            _ = writeln!(head, "verifiers = [{}]", names.join(", "));
        }
    }
    let has_pages = server.as_ref().is_some_and(|server| server.has_pages);
    if has_pages {
        head.push_str("\n[settings]\nrequire = \"browser\"\n");
    }
    if let Some(server) = &server {
        head.push_str("\n[service.web]\n");
        server.setup.iter().for_each(|setup| _ = writeln!(head, "setup = {}", toml_string(setup)));
        _ = writeln!(head, "run = {} # must listen on $PORT, or name its `port`", toml_string(&server.run));
    } else {
        head.push_str(NO_SERVICE);
    }
    let steps = if has_pages {
        BROWSER_STEPS
    } else if server.is_some() {
        HTTP_STEPS
    } else {
        COMMAND_STEPS
    };
    Ok(Draft { head, feature: format!("{FIRST_FEATURE}{steps}"), verifiers, has_pages })
}
