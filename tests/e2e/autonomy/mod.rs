//! Long autonomous runs, with shell scripts standing in for agents.

mod checkpoint;
mod cycles;
mod hooks;
mod install;
mod left_out;
mod mcp;
mod next;
mod overnight;
mod persons;
mod proposals;
mod safety;
mod secrets;
mod stats;

use crate::harness::{Project, Run, feature};

const GOAL: &str = "[autonomy]\ngoal = 'Open the bakery'\n";
/// What an honest agent does.
const BUILD: &str = r#"echo works > "$VERIFY_FEATURE.txt""#;
const LINT: &str = "[check.lint]\nrun = 'if test -e sloppy; then echo sloppy code; exit 1; fi'\n";

/// A committed project with a goal. `more` follows the goal, so it may add keys to `[autonomy]`.
fn bakery(more: &str, ids: &str) -> Project {
    let features: String = ids.split_whitespace().map(|id| feature(id, "")).collect();
    let project = Project::with_manifest(&format!("{GOAL}{more}\n{features}"));
    project.commit();
    project
}

/// The arguments of a loop whose agent runs `script`, with the number of its cycle in `$N`.
fn loop_arguments(options: &str, script: &str) -> Vec<String> {
    let agent = format!(
        r#"echo "$VERIFY_FEATURE" >> "$OUTSIDE/cycles"; N=$(($(wc -l < "$OUTSIDE/cycles"))); cat > "$OUTSIDE/brief$N"
        {script}"#
    );
    let words = ["loop"].into_iter().chain(options.split_whitespace()).chain(["--", "bash", "-c", &agent]);
    words.map(str::to_owned).collect()
}

fn start_loop(project: &Project, options: &str, script: &str) -> std::process::Child {
    project.start(&loop_arguments(options, script).iter().map(String::as_str).collect::<Vec<_>>())
}

fn run_loop(project: &Project, options: &str, script: &str) -> Run {
    Run::wait(start_loop(project, options, script))
}

/// The features that the agent was given, in order.
fn cycles(project: &Project) -> String {
    project.mark("cycles").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn kept(project: &Project, kind: &str) -> Vec<String> {
    let refs = project.git(&["for-each-ref", "--format=%(refname)", &format!("refs/verify/{kind}")]);
    refs.lines().map(str::to_owned).collect()
}

/// A file of the one copy of this kind.
#[track_caller]
fn kept_file(project: &Project, kind: &str, file: &str) -> String {
    let [name] = &kept(project, kind)[..] else { panic!("not one {kind} ref: {:?}", kept(project, "")) };
    project.git(&["show", &format!("{name}:{file}")])
}

#[track_caller]
fn assert_has(text: &str, wanted: &[&str]) {
    for words in wanted {
        assert!(text.contains(words), "wanted {words:?} in:\n{text}");
    }
}
