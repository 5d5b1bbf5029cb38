//! `verify try`.

mod keeping;
mod lifetime;
mod steps;

use std::ops::Deref;

use crate::harness::{Project, Run};

const PAGE: &str = "<title>Notes</title><h1>Notes</h1><input aria-label=Note id=note><button id=add>Add</button>
    <section aria-label=Saved><ul id=list></ul></section><script>
    const show = async (options) => {
      const notes = (await (await fetch('/list?name=notes', options)).text()).slice(8, -1).split(';').filter(Boolean);
      list.innerHTML = notes.map((text) => `<li><span>${text}</span> <button>Remove</button></li>`).join('');
    };
    add.onclick = () => show({ method: 'POST', body: `${note.value};` }).then(() => (note.value = ''));
    show();
    </script>";
const SERVICE: &str = "[service.web]\nrun = 'echo $$ >> \"$OUTSIDE/started\"; exec node server.mjs'\nenv = { DATA = '{{tmp}}' }\nready = '/notes.html'\n";
const WISH: &str = "# Asked for on Monday\n[[feature]]\nid = 'add'\ncriteria = ['A note can be added']\n";

const OPEN: &str = "open = '/notes.html'";
const FILL: &str = "fill = 'Note', with = '{{unique}}'";
const ADD: &str = "click = 'Add'";
const SEE: &str = "see = '{{unique}}'";

/// A small app, whose session ends with the test.
struct Notes(Project);

impl Notes {
    /// `more` follows the service's keys.
    fn with(more: &str) -> Self {
        let project = Project::new();
        project.write("features.toml", format!("{SERVICE}{more}"));
        project.write("server.mjs", include_str!("../browser/server.mjs")).write("notes.html", PAGE).commit();
        Self(project)
    }

    fn new() -> Self {
        Self::with(WISH)
    }

    fn attempt(&self, arguments: &[&str]) -> Run {
        self.verify(&[&["try"], arguments].concat())
    }

    /// The steps that `--keep` would write.
    fn path(&self) -> Vec<String> {
        let tried = self.attempt(&["--json"]).json();
        tried["path"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step.as_str().unwrap().trim_matches(['{', ' ']).strip_suffix(" }").unwrap().to_owned())
            .collect()
    }

    fn service(&self) -> String {
        self.mark("started").lines().last().unwrap().to_owned()
    }
}

impl Deref for Notes {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Drop for Notes {
    fn drop(&mut self) {
        if self.root.exists() {
            self.attempt(&["--end"]);
        }
    }
}
