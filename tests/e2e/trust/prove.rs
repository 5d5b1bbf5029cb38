//! `verify prove` says sound only of a path that it could try.

use super::{act, agreed};
use crate::harness::{Project, Run, feature, path};

fn reading(id: &str, file: &str) -> String {
    path(id, "", &format!("[{{ run = 'cat {file}', stdout = 'works' }}]"))
}

fn prove_with(project: &Project, features: &str) -> Run {
    project.write("features.toml", project.read("features.toml") + features).verify(&["prove", "--base", "HEAD"])
}

#[test]
fn hollow_paths_are_told_from_sound_ones_and_no_held_one_is_walked() {
    let project = agreed("");
    let manifest = [project.read("features.toml"), feature("c", ""), reading("old", "a.txt"), reading("held", "a.txt")];
    project.working("c").write("features.toml", manifest.concat()).sh("verify hold held --why later");
    let found = project.verify(&["prove", "--base", "HEAD", "--json"]).exits(1).json();
    assert_eq!([&found["sound"][0], &found["hollow"][0], &found["not_tried"][0]], ["c", "old", "held"]);
}

#[test]
fn the_old_code_is_built_whatever_its_check_is_called_and_even_if_it_had_no_manifest() {
    for check in ["build]", "compile]", "test]"] {
        let project = Project::new();
        project.working("a").commit();
        project.write("features.toml", format!("[check.{check}\nrun = 'mkdir -p target; cp *.txt target'\n"));
        let run = prove_with(project.working("c"), &(reading("old", "target/a.txt") + &reading("new", "target/c.txt")));
        run.exits(1).says("hollow     old").says("sound      new");
    }
}

#[test]
fn a_path_on_code_that_does_not_build_or_start_tells_nothing() {
    for (table, why) in [
        ("[check.build]\nrun = 'cat new.sh'\n", "check `build` fails there: it exited with status 1"),
        ("[check.compile]\nrun = 'cat new.sh'\n", "check `compile` fails there"),
        ("[service.web]\nrun = 'sh new.sh'\n", "service `web` fails there"),
    ] {
        let project = Project::new();
        project.commit();
        project.write("new.sh", "exec python3 -m http.server -b 127.0.0.1 $PORT").write("features.toml", table);
        let steps = if table.contains("service") {
            "[{ get = '/', contains = 'new.sh' }]"
        } else {
            "[{ file = 'new.sh', contains = 'exec' }]"
        };
        prove_with(&project, &path("it", "", steps)).exits(2).says("could not tell  it").says(why).never_says("sound");
    }
}

#[test]
fn neither_a_failed_cleanup_nor_a_new_upload_makes_a_path_sound() {
    let project = Project::with_manifest("[service.web]\nrun = 'node server.js'\n");
    project.working("a").write("server.js", include_str!("../gate/server.js")).commit();
    let tidy = path("tidy", "cleanup = [{ run = 'cat new.txt' }]", "[{ run = 'cat a.txt', stdout = 'works' }]");
    let upload =
        path("upload", "", "[{ post = '/json', multipart = { file = { file = 'new.txt' } }, contains = 'works' }]");
    prove_with(project.working("new"), &(tidy + &upload)).exits(1).says("hollow     tidy").says("hollow     upload");
}

#[test]
fn the_old_code_is_whole_in_a_partial_clone_a_sparse_one_and_a_sha_256_repository() {
    for clone in [
        r#"git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" $OUTSIDE/clone"#,
        "git clone -q --sparse . $OUTSIDE/clone",
        "git init -q --object-format=sha256 -b main $OUTSIDE/clone; git fast-export main | git -C $OUTSIDE/clone fast-import --quiet
         git -C $OUTSIDE/clone reset -q --hard",
    ] {
        let project = agreed("");
        act(&project, "mkdir lib; echo it works > lib/c.txt; save; echo still works > lib/c.txt; touch d.txt; save");
        project.sh(clone);
        let manifest = project.outside.join("clone/features.toml");
        std::fs::write(&manifest, project.read("features.toml") + &reading("old", "lib/c.txt") + &feature("d", "")).unwrap();
        let run = project.verify(&["prove", "--base", "HEAD~", "--features", manifest.to_str().unwrap()]);
        run.exits(1).says("hollow     old").says("sound      d");
    }
}

#[test]
fn a_submodule_is_as_the_old_code_had_it_or_else_nothing_can_be_told() {
    let project = agreed("");
    project.with_submodule().commit();
    let features = reading("old", "lib/old.txt") + &reading("new", "lib/new.txt");
    prove_with(project.write("lib/new.txt", "works"), &features).exits(1).says("hollow     old").says("sound      new");
    prove_with(project.sh("rm -r lib/.git"), "").exits(2).says("could not tell").says("submodule lib is not here");
}

#[test]
fn the_tests_do_the_building_unless_a_check_is_named_for_it() {
    let checks = "[check.format]\nrun = 'true'\n[check.test]\nrun = 'cp cli.sh cli.ignored; cat count'\n";
    let project = Project::with_manifest(&format!("{checks}{}", feature("a", "")));
    project.working("a").write("cli.sh", "echo old").write("count", "Ran 1 test in 1s").commit();
    let hollow = path("new", "", "[{ run = 'sh cli.ignored', stdout = 'old' }]");
    project.write("features.toml", project.read("features.toml") + &hollow);
    project.verify(&["prove", "--base", "HEAD"]).exits(1).says("hollow     new");
}

#[test]
fn an_editable_python_install_does_not_bring_the_new_code_along() {
    let project = Project::with_manifest(&feature("a", ""));
    project.working("a").write("src/app.py", "print('old')").write(".gitignore", ".venv/\n__pycache__/\n").commit();
    project.sh(r#"python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages); echo "$PWD/src" > $site/app.pth"#);
    let steps = |word| format!("[{{ run = '.venv/bin/python -m app', stdout = '{word}' }}]");
    let paths = path("new", "", &steps("brand")) + &path("old", "", &steps("old"));
    project.write("src/app.py", "print('old brand')").write("features.toml", project.read("features.toml") + &paths);
    project.verify(&["prove", "--base", "HEAD"]).exits(1).says("sound      new").says("hollow     old");
}
