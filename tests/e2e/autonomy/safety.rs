//! The loop undoes harm, and destroys nothing while it does.

use super::{BUILD, LINT, assert_has, bakery, cycles, kept, kept_file, run_loop};
use crate::harness::Project;

/// `rye` is proven, and `bun` is open.
fn half_done(more: &str) -> Project {
    let project = bakery(more, "rye bun");
    project.working("rye").commit();
    project
}

/// An agent whose first cycle runs `script`.
fn once(script: &str) -> String {
    format!("if [ $N = 1 ]; then echo idea > idea; {script}; else {BUILD}; fi")
}

#[test]
fn a_harmful_cycle_is_kept_under_a_ref_and_the_next_brief_says_why() {
    let harms = [
        ("echo stale > rye.txt", "it broke `rye`"),
        ("grep -v 'cat bun' features.toml > new; mv new features.toml; git commit -qam tidy", "weakened the contract"),
        ("rm features.toml", "could no longer judge"),
        ("git reset -q --hard HEAD~; git clean -qfdx -e idea", "it broke `rye`"),
    ];
    for (harm, why) in harms {
        let project = half_done("");
        let head = project.git(&["rev-parse", "HEAD"]);
        let manifest = project.read("features.toml");
        run_loop(&project, "", &once(harm)).exits(0).says("set aside:\n  - refs/verify/set-aside/");
        assert_has(&project.mark("brief2"), &["set aside", why]);
        assert_eq!(kept_file(&project, "set-aside", "idea"), "idea");
        assert_eq!((project.read("features.toml"), project.root.join("idea").exists()), (manifest, false));
        project.git(&["merge-base", "--is-ancestor", &head, "HEAD"]);
    }
}

#[test]
fn a_manifest_in_a_subfolder_has_the_whole_repository_kept_and_returned() {
    let project = half_done("");
    project.sh("mkdir app; git mv features.toml rye.txt app; echo old > top").commit();
    run_loop(&project, "--features app", &once("rm rye.txt; echo new > ../top")).exits(0);
    assert_eq!([kept_file(&project, "set-aside", "top"), project.read("top")], ["new", "old\n"]);
    assert_eq!(project.git(&["ls-files", "app"]), "app/STATE.md\napp/bun.txt\napp/features.toml\napp/rye.txt");
}

#[test]
fn the_reason_reaches_the_next_brief_when_each_cycle_has_a_loop_of_its_own() {
    let project = half_done("");
    run_loop(&project, "--max-cycles 1", "rm rye.txt").exits(1);
    run_loop(&project, "--max-cycles 1", BUILD).exits(0);
    assert_has(&project.mark("brief2"), &["it broke `rye`"]);
}

#[test]
fn work_is_not_blamed_for_a_path_or_a_check_that_now_fails_at_the_checkpoint_too() {
    let outside = r#"[[feature]]
        id = 'supplier'
        steps = [{ run = 'test ! -e "$OUTSIDE/closed"; cat rye.txt', stdout = 'works' }]"#;
    let check = "[check.audit]\nrun = 'test ! -e closed.ignored'";
    for (more, cycles) in [(outside, "--max-cycles 1"), (check, "--max-cycles 3")] {
        let project = half_done(more);
        run_loop(&project, cycles, &format!(r#"{BUILD}; touch "$OUTSIDE/closed" closed.ignored"#)).exits(1);
        assert_eq!(project.git(&["show", "HEAD:bun.txt"]), "works");
        assert!(kept(&project, "set-aside").is_empty());
    }
}

#[test]
fn going_back_leaves_ignored_files_hidden_edits_stashes_and_the_remote_alone() {
    let project = half_done("");
    project.write("local.conf", "shared").commit();
    project.sh(
        r#"git init -q --bare "$OUTSIDE/remote"; git remote add origin "$OUTSIDE/remote"; git push -qu origin main
        echo mine > draft; git stash -qu; echo secret > .env
        git update-index --assume-unchanged local.conf; printf private > local.conf"#,
    );
    let before = [project.git(&["stash", "list", "--format=%H"]), project.git(&["ls-remote", "origin"])];
    run_loop(&project, "", &once("echo built > out.ignored; rm rye.txt .gitignore")).exits(0);
    assert_eq!(
        [".env", "out.ignored", "local.conf"].map(|name| project.read(name)),
        ["secret\n", "built\n", "private"]
    );
    assert_eq!([project.git(&["stash", "list", "--format=%H"]), project.git(&["ls-remote", "origin"])], before);
    assert_eq!(project.git(&["ls-files", ".env", "out.ignored"]), "");
}

#[test]
fn an_ignored_file_that_lies_where_the_checkpoint_has_one_is_kept_first() {
    let harms = [
        ("git rm -q rye.txt; echo rye.txt >> .gitignore; echo notes > rye.txt", "rye.txt"),
        ("rm rye.txt; mkdir rye.txt; echo notes > rye.txt/a.ignored", "rye.txt/a.ignored"),
    ];
    for (harm, file) in harms {
        let project = half_done("");
        run_loop(&project, "", &once(harm)).exits(0);
        assert_eq!(kept_file(&project, "set-aside", file), "notes");
    }
}

#[test]
fn what_only_the_undone_cycle_ignored_is_neither_deleted_nor_committed() {
    let project = half_done("");
    let harm =
        "rm rye.txt; mkdir vendor; echo big > vendor/lib; echo key > 'my [key]'; printf 'vendor/\nmy*\n' >> .gitignore";
    run_loop(&project, "", &once(harm)).exits(0);
    assert_eq!([project.read("vendor/lib"), project.read("my [key]")], ["big\n", "key\n"]);
    assert_eq!(project.git(&["ls-files", "vendor", "my*"]), "");
}

#[test]
fn nothing_is_undone_if_the_work_cannot_be_kept_first() {
    let project = half_done("");
    let filter = "git config filter.odd.clean false; git config filter.odd.required true";
    let harm = format!("{filter}; echo 'rye.txt filter=odd' > .git/info/attributes; echo precious > rye.txt");
    run_loop(&project, "", &once(&harm)).exits(2);
    assert_eq!(project.read("rye.txt"), "precious\n");
}

#[test]
fn the_loop_does_not_begin_where_it_could_not_commit_or_would_commit_a_persons_work() {
    let obstacles = [
        ("echo mine > draft", "not its own: draft"),
        ("echo '# mine' >> features.toml; git add -u", "not its own: features.toml"),
        ("git config --unset user.email; git config user.useConfigOnly true", "no identity"),
        ("git switch -q --detach", "detached"),
        (
            "git switch -qc side; git commit -q --allow-empty -m side; git switch -q main; git merge --no-ff --no-commit side",
            "merge is in progress",
        ),
        ("rm -rf .git", "git init"),
    ];
    for (obstacle, why) in obstacles {
        let project = bakery("", "rye");
        run_loop(project.sh(obstacle), "", BUILD).exits(2).says(why);
        assert_eq!(cycles(&project), "");
    }
}

#[test]
fn an_agent_that_leaves_the_branch_stops_the_loop_which_resumes_once_it_is_back() {
    for leave in ["git switch -q --detach", "git switch -qc elsewhere"] {
        let project = bakery("", "rye");
        run_loop(&project, "", &format!("{leave}; {BUILD}")).exits(2).says("a copy is kept");
        assert_eq!(kept_file(&project, "uncommitted", "rye.txt"), "works");
        run_loop(project.sh("git switch -q main"), "", "exit 1").exits(0);
    }
}

#[test]
fn a_git_hook_that_keeps_refusing_is_shown_to_the_agent_and_then_stops_the_loop() {
    let project = bakery(LINT, "rye bun tart pie");
    project.sh("printf '#!/bin/sh\\necho too salty; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    // The second cycle is undone, which must not take the first's uncommitted work along.
    run_loop(&project, "", &format!("{BUILD}; [ $N != 2 ] || rm rye.txt")).exits(2).says("too salty");
    assert_has(&project.mark("brief2"), &["too salty"]);
    run_loop(project.sh("rm .git/hooks/pre-commit"), "", BUILD).exits(0);
    assert_eq!(cycles(&project), "rye bun bun tart pie");
}
