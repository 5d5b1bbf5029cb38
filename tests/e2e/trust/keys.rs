//! State that cannot be authenticated stays in place, and makes no verdict better.

use super::{act, agreed, approve};
use crate::harness::{Project, Run, VERIFY, path};

fn under_another_key(project: &Project, arguments: &[&str]) -> Run {
    Run::of(project.command(VERIFY, arguments).env("XDG_STATE_HOME", project.outside.join("other")), "")
}

#[test]
fn a_hold_binds_under_another_key_and_is_still_there_afterwards() {
    let project = agreed("");
    under_another_key(&project, &[]).exits(0);
    project.verify(&["hold", "b", "--why", "no flour"]).exits(0);
    under_another_key(&project, &[]).exits(3).says("no flour");
    project.gate(&[]).exits(3).says("no flour");
    approve(&project, &["b"], "y").exits(0);
    under_another_key(&project, &[]).exits(0);
}

#[test]
fn a_person_can_release_a_hold_that_another_key_made() {
    let project = agreed("");
    under_another_key(&project, &["hold", "b", "--why", "no flour"]).exits(0);
    approve(&project, &["b"], "y").exits(0).says("no flour");
    project.gate(&[]).exits(0);
    under_another_key(&project, &[]).exits(3).says("no flour");
}

#[test]
fn an_approval_counts_only_under_its_own_key() {
    let project =
        Project::with_manifest(&path("pay", "approval = 'it costs'", "[{ run = 'cat a.txt', stdout = 'works' }]"));
    approve(project.working("a"), &["pay"], "y").exits(0);
    under_another_key(&project, &[]).exits(3).says("each walk needs `verify approve pay`");
    project.gate(&[]).exits(0);
}

#[test]
fn a_ledger_that_was_edited_or_damaged_holds_the_verdict_until_a_person_has_seen_it() {
    for damage in [r#"sub $L 's/"b":"no flour"//'"#, "echo junk > $L", ": > $L"] {
        let project = agreed("");
        project.verify(&["hold", "b", "--why", "no flour"]).exits(0);
        act(
            &project,
            &format!(
                "L=$(echo .git/verify/ledger-*.????????); {damage}; cp $L $OUTSIDE/ledger; echo $L > $OUTSIDE/name"
            ),
        );
        project.verify(&["status"]).exits(3);
        project.gate(&[]).exits(3).says("it was edited or damaged");
        approve(&project, &[], "y").exits(0).says("stored state .git/verify/ledger-");
        project.gate(&[]).exits(0);
        project.sh("cmp $OUTSIDE/ledger $(cat $OUTSIDE/name)");
    }
}
