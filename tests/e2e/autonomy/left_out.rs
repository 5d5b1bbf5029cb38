//! What an automatic commit leaves on disk, and work inside a submodule.

use super::{BUILD, assert_has, bakery, kept, run_loop};
use crate::harness::Project;

/// Makes a file of each kind that must stay out of git, and the closest of each that belongs there.
const LITTER: &str = r#"
    mkdir -p node_modules/ms web/env deploy src/venv
    echo KEY=abc > .env.local; echo KEY= > .env.example
    printf -- '-----BEGIN OPENSSH %s KEY-----\nbm90IGEga2V5\n' PRIVATE > deploy/key
    printf -- '-----BEGIN PUBLIC KEY-----\nbm90IGEga2V5\n' > deploy/key.pub
    echo "token: $TOKEN" > settings.yml; echo 'token: $TOKEN' > settings.sample.yml
    touch node_modules/ms/index.js web/env/pyvenv.cfg src/venv/new.py
    head -c 20000001 /dev/zero > dump.bin; head -c 2000000 /dev/zero > logo.bin
"#;
const LEFT_OUT: [&str; 6] =
    [".env.local", "deploy/key", "settings.yml", "node_modules/ms/index.js", "web/env/pyvenv.cfg", "dump.bin"];
const TAKEN: [&str; 5] = [".env.example", "deploy/key.pub", "settings.sample.yml", "src/venv/new.py", "logo.bin"];
const NAMED: &str = ".env.local (a secret); deploy/key (a secret); dump.bin (over 20 MB); node_modules/ (installed); \
                     settings.yml (a secret); web/env/ (installed)";

pub fn shop() -> Project {
    let project = bakery("[check.lint]\nrun = 'test -n {{env.TOKEN}}'", "rye bun").env("TOKEN", "sk_live_1234");
    project.write(".gitignore", "*.ignored\n").write("src/venv/old.py", "").working("rye").commit();
    project
}

fn in_git(project: &Project) -> Vec<String> {
    project.git(&["log", "--all", "--name-only", "--format="]).lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_sorted_out(project: &Project) {
    let stored = in_git(project);
    for file in LEFT_OUT {
        assert!(project.root.join(file).exists() && !stored.iter().any(|it| it == file), "{file} in {stored:?}");
    }
    for file in TAKEN {
        assert!(stored.iter().any(|it| it == file), "{file} not in {stored:?}");
    }
}

#[test]
fn a_checkpoint_leaves_secrets_and_bulk_on_disk_and_names_them_even_if_they_were_staged() {
    for staging in ["", "git add -A"] {
        let project = shop();
        project.sh(LITTER).sh(staging).verify(&["checkpoint"]).exits(1).says(NAMED);
        assert_sorted_out(&project);
    }
}

#[test]
fn the_stop_hook_does_too() {
    let project = shop();
    project.sh("verify start").sh(LITTER).working("bun");
    project.sh(r#"echo '{"hook_event_name": "Stop", "session_id": "one"}' | verify hook claude > $OUTSIDE/said"#);
    assert_has(&project.mark("said"), &[NAMED]);
    assert_sorted_out(&project);
}

#[test]
fn they_stay_on_disk_through_a_roll_back_and_do_not_keep_the_next_loop_from_starting() {
    let project = shop();
    let run = run_loop(&project, "--max-cycles 1", &format!("{LITTER} rm rye.txt")).exits(1);
    run.says("set aside:").says("left on disk, not committed:\n  - .env.local (a secret)");
    assert!(!project.root.join("logo.bin").exists());
    run_loop(&project, "", BUILD).exits(0);
    assert_sorted_out(&project);
}

#[test]
fn a_secret_that_the_agent_committed_itself_is_not_deleted_with_its_cycle() {
    let project = shop();
    run_loop(project.write(".env", "mine"), "--max-cycles 1", "rm rye.txt; git add -A; git commit -qm all").exits(1);
    assert_eq!([project.read(".env"), project.git(&["ls-files", ".env"])], ["mine", ""]);
}

#[test]
fn a_file_that_loses_its_ignore_rule_stays_out_until_a_person_commits_it() {
    let project = shop();
    project.write("token.ignored", "abc").write("notes", "mine").sh("echo notes >> .git/info/exclude");
    let agent = ": > .gitignore; : > .git/info/exclude; git commit -qam tidy; echo new > new.ignored";
    run_loop(&project, "--max-cycles 1", agent).exits(1).says("token.ignored (it was ignored)");
    project.verify(&["checkpoint"]).exits(1).says("new.ignored (it was ignored); notes (it was ignored)");
    assert!(!in_git(&project).iter().any(|file| file.contains(".ignored") || file == "notes"));
    project.sh("git add notes; git commit -qm mine; echo more >> notes; touch later.ignored").verify(&["checkpoint"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? new.ignored\n?? token.ignored");
}

#[test]
fn a_file_that_git_has_already_is_committed_as_ever_even_once_moved() {
    let project = shop();
    project.write(".env.test", "A=1").write(".env.ci", "B=2").commit();
    project
        .sh("echo A=2 > .env.test; mkdir ci; mv .env.ci ci/.env")
        .verify(&["checkpoint"])
        .never_says("not committed");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn work_inside_a_submodule_is_committed_and_set_aside_with_the_rest() {
    let project = shop();
    project.with_submodule().commit();
    let agent = format!(
        "if [ $N = 1 ]; then echo harm > lib/old.txt; echo idea > lib/idea; rm rye.txt
        else echo good > lib/new.txt; echo KEY=1 > lib/.env; {BUILD}; fi"
    );
    run_loop(&project, "", &agent).exits(0).says("lib/.env (a secret)");
    let in_lib = |commit: &str, file: &str| {
        let inner = project.git(&["rev-parse", &format!("{commit}:lib")]);
        project.git(&["-C", "lib", "show", &format!("{inner}:{file}")])
    };
    project.sh("cd lib; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!([in_lib("HEAD", "new.txt"), in_lib("HEAD", "old.txt")], ["good", "works"]);
    assert_eq!(in_lib(&kept(&project, "set-aside")[0], "idea"), "idea");
    assert_eq!(project.git(&["-C", "lib", "status", "--porcelain"]), "?? .env");
}

#[test]
fn the_loop_does_not_begin_on_a_persons_work_inside_a_submodule() {
    let project = shop();
    project.with_submodule().commit();
    run_loop(project.write("lib/draft", "mine"), "", BUILD).exits(2).says("not its own: lib/draft");
}

#[test]
fn a_secret_stays_out_after_a_person_has_committed_its_value_in_another_file() {
    let project = shop();
    project.sh("echo $TOKEN > creds.json").verify(&["checkpoint"]).says("creds.json (a secret)");
    project.sh("echo $TOKEN >> rye.txt; git commit -qam mine").verify(&["checkpoint"]).says("creds.json (a secret)");
    assert!(!in_git(&project).contains(&"creds.json".into()));
}

#[test]
fn source_that_only_resembles_what_is_left_out_is_committed() {
    let project = shop().env("TOKEN", "postgres");
    project.write(".env.development", "A=1\n").commit();
    project.sh("mkdir -p web tools/venv; mv .env.development web; echo B=2 >> web/.env.development");
    project
        .write("db.sh", "apt install postgresql")
        .write("tools/venv/create.py", "")
        .write("db.yml", "pass: postgres");
    project.verify(&["checkpoint"]).says("not committed: db.yml (a secret)\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "?? db.yml");
}

#[test]
fn a_repository_inside_this_one_is_named_unless_it_is_a_submodule() {
    let project = shop();
    project.sh("git init -q web; git -C web -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m new");
    project.with_submodule().verify(&["checkpoint"]).says("not committed: web (a repository of its own");
    assert_eq!(project.git(&["ls-files", "web", "lib"]), "lib");
}

#[test]
fn the_reason_for_a_hold_is_masked_before_it_is_stored() {
    let project = shop();
    project.verify(&["hold", "bun", "--why", "sk_live_1234 has expired"]).exits(0);
    project.sh("grep -rq 'has expired' .git/verify; if grep -r sk_live_1234 .git/verify; then exit 1; fi");
}

#[test]
fn what_was_ignored_stays_out_under_a_new_name() {
    for (moves, name, file) in [
        ("mv data kept", "kept/", "kept/rows"),
        ("mv data kept; git add -A; git commit -qm moved", "kept/", "kept/rows"),
        ("mkdir kept; mv data/rows kept/copy", "kept/copy", "kept/copy"),
    ] {
        let project = shop();
        project.write(".gitignore", "data/\n").write("data/rows", "private").commit();
        let run = run_loop(&project, "--max-cycles 1", &format!("{moves}; rm rye.txt")).exits(1);
        run.says("set aside:").says(&format!("{name} (it was ignored)"));
        assert_eq!(project.read(file), "private");
        assert!(!in_git(&project).iter().any(|file| file.starts_with("kept")), "{moves}");
    }
}

#[test]
fn source_that_is_written_where_an_ignored_folder_was_deleted_is_committed() {
    let project = shop();
    project.write(".gitignore", "data/\n").write("data/rows", "private").commit();
    run_loop(&project, "", &format!("rm -r data; mkdir lib; echo code > lib/rows; {BUILD}")).exits(0);
    assert_eq!(project.git(&["show", "HEAD:lib/rows"]), "code");
}
