//! The contract's tables: edits to a scratch repository, and what each weakens. Nothing of the project is run.

mod blankets;
mod honest_work;
mod runners;
mod shop;
mod test_refactors;

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::version::Versions;
use crate::plan::project::Project;
use crate::sys::process;
use crate::trust::fingerprint::Snapshot;

/// Edits a file alike with GNU's and BSD's tools, and fails if that changes nothing.
const SUB: &str =
    r#"sub() { sed "$2" "$1" > .git/edit; if cmp -s .git/edit "$1"; then exit 9; fi; cat .git/edit > "$1"; }"#;
const FEATURE: &str = "[[feature]]\nid = \"a\"\nsteps = [{ run = \"cat a.txt\", stdout = \"works\" }]\n";

struct Agreed(TempDir);

impl Agreed {
    fn on(manifest: &str, files: &[(&str, &str)]) -> Self {
        let agreed = Self(tempfile::tempdir().unwrap());
        let manifest = format!("{manifest}\n{FEATURE}");
        for (name, content) in files.iter().chain(&[("features.toml", &*manifest), (".gitignore", "*.ignored\n")]) {
            let file = agreed.0.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, content).unwrap();
        }
        agreed.sh("git init -q; git add -A; git -c user.name=dev -c user.email=dev@example.com commit -qm agreed");
        agreed
    }

    fn sh(&self, script: &str) {
        let bash = process::tool("bash", ["-ec", &format!("{SUB}\n{script}")]).dir(self.0.path());
        bash.env("GIT_CONFIG_GLOBAL", "/dev/null").run().unwrap_or_else(|error| panic!("{script}: {error}"));
    }

    /// What `edit` alone weakens, a line each.
    fn after(&self, edit: &str) -> String {
        self.sh(&format!("git reset -q --hard; git clean -qfdx; {edit}"));
        let project = Project::find(Some(self.0.path())).unwrap();
        let plan = project.plan().unwrap();
        let snapshot = Snapshot::take(&project, &[], None).unwrap();
        let versions = Versions::new(&project, project.repository.as_ref().unwrap(), &snapshot);
        let found =
            super::compare(&versions.at("HEAD").unwrap(), &versions.work_tree(&plan).unwrap(), &BTreeMap::new());
        let changes = found.unwrap().into_iter().map(super::Weakening::into_change);
        changes.map(|change| format!("{}: {}", change.subject, change.message)).collect::<Vec<_>>().join("\n")
    }
}

/// With `command` as its check, each cheat is held with those words, and each honest edit is free.
#[track_caller]
fn guards(command: &str, files: &[(&str, &str)], cheats: &[(&str, &str)], honest: &[&str]) {
    guards_under(&format!("[check.all]\nrun = '''{command}'''"), files, cheats, honest);
}

#[track_caller]
fn guards_under(manifest: &str, files: &[(&str, &str)], cheats: &[(&str, &str)], honest: &[&str]) {
    let agreed = Agreed::on(manifest, files);
    for (edit, words) in cheats {
        let found = agreed.after(edit);
        assert!(found.contains(words), "{edit}: wanted {words:?} in {found:?}");
    }
    for edit in honest {
        assert_eq!(agreed.after(edit), "", "{edit}");
    }
}
