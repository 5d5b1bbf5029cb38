//! State and a journal that version 0.1.0 (commit 23906d4) wrote, when its loop was killed in the third cycle.

use serde_json::Value;

use crate::harness::Project;

const STATE: [(&str, &str, &str); 5] = [
    (".git/verify", "ledger", include_str!("released/ledger")),
    (".git/verify", "board", include_str!("released/board")),
    (".git/verify", "desk", include_str!("released/desk")),
    (".git/verify", "journal", include_str!("released/journal")),
    (".verify", "result", include_str!("released/result")),
];
const KEY: &str = include_str!("released/key");

fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..8].to_owned()
}

fn released() -> Project {
    let project = Project::new();
    std::fs::write(project.outside.join("history"), include_str!("released/history")).unwrap();
    project.sh("rm .gitignore; git fast-import --quiet < $OUTSIDE/history; git reset -q --hard; mkdir -p $XDG_STATE_HOME/verify");
    std::fs::write(project.outside.join("state/verify/key"), KEY).unwrap();
    let manifest = short_hash("features.toml");
    for (folder, name, text) in STATE {
        if name == "desk" {
            // Its name holds the work tree's path, and its seal holds its name.
            let name = format!("desk-{}-{manifest}", short_hash(project.root.to_str().unwrap()));
            let content = text.split_once('\n').unwrap().1;
            let seal =
                blake3::keyed_hash(blake3::hash(KEY.as_bytes()).as_bytes(), format!("{name}\0{content}").as_bytes());
            project.write(&format!("{folder}/{name}"), format!("verify-state 1 {seal}\n{content}"));
        } else {
            project.write(&format!("{folder}/{name}-{manifest}"), text);
        }
    }
    project.write(".verify/.gitignore", "*\n");
    project
}

#[test]
fn its_result_holds_reviews_and_journal_are_read() {
    let project = released();
    project
        .verify(&["status"])
        .exits(1)
        .says("proven: 1 of 4")
        .says("bun (no plums)")
        .says("rye (its new path also passes");
    let stats: Value = serde_json::from_str(include_str!("released/stats.json")).unwrap();
    assert_eq!(project.verify(&["stats", "--json"]).exits(0).json(), stats);
}

#[test]
fn its_approval_base_and_test_count_still_bind() {
    let project = released();
    let run = project.gate(&[]).exits(1);
    assert_eq!([&run.feature("mail")["status"], &run.feature("bun")["status"]], ["passed", "held"]);
    assert_eq!(run.json()["base"], project.git(&["rev-list", "--max-parents=0", "HEAD"]));
    // Only the ledger has this path, which the agent wrote after the base.
    project.write("features.toml", project.read("features.toml").replace("cat rye", "tac rye"));
    project.write("count.txt", "Ran 2 tests in 1s").gate(&[]).says("step 1 changed").says("fell from 3 to 2");
}

#[test]
fn its_loop_resumes() {
    let run =
        released().verify(&["loop", "--session", "loop-p-abf5", "--", "bash", "-c", "echo works > pie.txt"]).exits(3);
    run.says("resuming: cycle 3 on `pie`").says("cycle 4: `pie`").says("bun (no plums)");
}

#[test]
fn a_write_carries_every_field_of_its_ledger_over() {
    let project = released();
    project.verify(&["hold", "bun", "--why", "no flour"]).exits(0);
    project.sh("cat .git/verify/ledger-*.???????? > $OUTSIDE/ledger");
    let content = |text: &str| serde_json::from_str::<Value>(text.split_once('\n').unwrap().1).unwrap();
    let written = content(&project.mark("ledger"));
    for (field, value) in content(&STATE[0].2.replace("no plums", "no flour")).as_object().unwrap() {
        assert_eq!(&written[field], value, "{field}");
    }
}
