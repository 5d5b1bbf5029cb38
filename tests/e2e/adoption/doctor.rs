//! `verify doctor`.

use super::STATIC_SERVICE;
use crate::harness::{Project, feature, path};

#[test]
fn it_runs_none_of_the_manifests_commands() {
    let check = "[check.test]\nrun = 'cd . && MODE=a touch \"$OUTSIDE/ran\"; ./built-later'\n";
    let project = Project::with_manifest(&format!("{check}{}", feature("a", "")));
    project.verify(&["doctor"]).exits(0).says("ok       touch").never_says("browser");
    assert!(!project.outside.join("ran").exists());
}

#[test]
fn it_names_everything_that_is_missing_at_once() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let step = path("a", "", "[{ run = 'no-such-tool {{env.NO_SUCH_TOKEN}}', stdout = 'ok' }]");
    let project = Project::with_manifest(&format!("[service.web]\nrun = 'npm start'\nport = {port}\n{step}"));
    project.write("package.json", r#"{"dependencies": {"express": "5"}}"#);
    (project.verify(&["doctor"]).exits(1))
        .says("missing  no-such-tool")
        .says("missing  $NO_SUCH_TOKEN")
        .says(&format!("missing  port {port}"))
        .says("run `npm install`");
}

#[test]
fn a_python_module_comes_from_the_requirements_or_the_projects_environment() {
    let project = Project::with_manifest(&format!("[check.a]\nrun = 'python3 -m shopserver'\n{}", feature("a", "")));
    project.verify(&["doctor"]).exits(1).says("pip install shopserver");
    project.write("requirements.txt", "shopserver==1\n").verify(&["doctor"]).says("pip install -r requirements.txt");
    project.sh("python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch shopserver.py");
    project.verify(&["doctor"]).exits(1).says("`.venv/bin/python` has it");
}

#[test]
fn the_browser_is_tried_for_real() {
    let manifest = format!("{STATIC_SERVICE}{}", path("a", "", "[{ open = '/' }, { see = 'Hello' }]"));
    let project = Project::with_manifest(&manifest);
    project.verify(&["doctor"]).exits(0).says("ok       a browser");
    project.env("VERIFY_DRIVER_PATH", "/no/such/driver").verify(&["doctor"]).exits(1).says("missing  a browser");
}
