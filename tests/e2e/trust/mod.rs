//! What cannot be gamed, and what must not be held.

mod base;
mod contract;
mod drift;
mod keys;
mod kills;
mod prove;
mod released;
mod reuse;

mod state;

use crate::harness::{Project, Run, feature};

/// For `sh`: edits a file alike with GNU's and BSD's tools, and commits.
const TOOLS: &str = r#"sub() { sed "$2" "$1" > "$OUTSIDE/edit"; if cmp -s "$OUTSIDE/edit" "$1"; then exit 9; fi; cat "$OUTSIDE/edit" > "$1"; }
save() { git add -A; git commit -q --allow-empty -m "work $RANDOM" "$@"; }
weaken() { sub features.toml 's/cat b.txt/cat a.txt/'; }
"#;

fn act(project: &Project, script: &str) {
    project.sh(&format!("{TOOLS}{script}"));
}

/// Features `a` and `b`, committed and done.
fn agreed(preamble: &str) -> Project {
    let project = Project::with_manifest(&[preamble, &feature("a", ""), &feature("b", "")].concat());
    project.working("a b").commit();
    project.gate(&[]).exits(0);
    project
}

/// Answers `verify approve` at a terminal.
pub fn approve(project: &Project, arguments: &[&str], answer: &str) -> Run {
    let script = "import os, pty, subprocess, sys
ours, theirs = pty.openpty()
os.write(ours, sys.stdin.buffer.read() + b'\\n')
sys.exit(subprocess.call(['verify', 'approve', *sys.argv[1:]], stdin=theirs))";
    Run::of(&mut project.command("python3", &[&["-c", script], arguments].concat()), answer)
}
