//! `verify init`.

use crate::harness::Project;

/// The manifest that is written beside these files. It must be one that `verify` can read.
fn draft(files: &[(&str, &str)]) -> toml::Table {
    let project = Project::new();
    for (name, content) in files {
        project.write(name, content);
    }
    project.verify(&["init"]).exits(0);
    project.verify(&["status"]).never_says("error").says("first");
    project.read("features.toml").parse().unwrap()
}

#[track_caller]
fn serves(files: &[(&str, &str)], verifier: &str, run: &str, has_pages: bool) {
    let manifest = draft(files);
    assert_eq!(manifest["verifiers"], vec![verifier].into(), "{files:?}");
    assert_eq!(manifest["service"]["web"]["run"].as_str(), Some(run), "{files:?}");
    assert_eq!(manifest.get("settings").is_some_and(|it| it["require"] == "browser".into()), has_pages, "{files:?}");
}

#[test]
fn the_lock_file_chooses_the_package_manager() {
    for (lock, run) in [
        ("package-lock.json", "npm run dev -- --port $PORT"),
        ("pnpm-lock.yaml", "pnpm run dev --port $PORT"),
        ("yarn.lock", "yarn run dev --port $PORT"),
        ("bun.lock", "bun run dev --port $PORT"),
        ("bun.lockb", "bun run dev --port $PORT"),
    ] {
        serves(&[("package.json", r#"{"scripts": {"dev": "vite"}}"#), (lock, "")], "node", run, true);
    }
}

#[test]
fn a_front_end_is_started_by_its_own_script_on_the_given_port() {
    for (scripts, script) in [
        (r#""dev": "next dev", "build": "next build", "start": "next start -p 3000""#, "start"),
        (r#""dev": "next dev --turbopack", "start": "next start""#, "dev"),
        (r#""start": "vite""#, "start"),
        (r#""dev": "tsc && vite --host""#, "dev"),
        (r#""dev": "cross-env MODE=local vite dev""#, "dev"),
        (r#""start": "ng serve""#, "start"),
    ] {
        let package = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        serves(&[("package.json", &package)], "node", &format!("npm run {script} -- --port $PORT"), true);
    }
    let page = ("index.html", r#"<script type="module" src="/src/main.tsx"></script>"#);
    let package = ("package.json", r#"{"scripts": {"dev": "run-p watch:*"}}"#);
    serves(&[package, page], "node", "npx --no -- vite --port $PORT", true);
}

#[test]
fn a_node_server_needs_a_browser_only_if_it_has_pages() {
    let express = ("package.json", r#"{"scripts": {"start": "node ."}, "dependencies": {"express": "5"}}"#);
    serves(&[express], "node", "npm run start", false);
    serves(&[express, ("src/views/home.ejs", "")], "node", "npm run start", true);
    let not_vite = r#"{"scripts": {"dev": "vite-node api.ts"}, "dependencies": {"express": "5"}}"#;
    serves(&[("package.json", not_vite)], "node", "npm run dev", false);
    serves(
        &[("package.json", "{}"), ("server.js", "app.listen(port)"), ("tool.py", "")],
        "node",
        "node server.js",
        false,
    );
}

#[test]
fn python_servers_run_in_the_projects_environment() {
    let api = ("app/main.py", "api = FastAPI()");
    for (mark, python) in [
        ("requirements.txt", "python3"),
        ("uv.lock", "uv run python"),
        ("poetry.lock", "poetry run python"),
        (".venv/pyvenv.cfg", ".venv/bin/python"),
    ] {
        let run = format!("{python} -m uvicorn app.main:api --port $PORT");
        serves(&[api, ("pyproject.toml", ""), (mark, "")], "python", &run, false);
    }
    let django = [("manage.py", "")];
    serves(&django, "python", "python3 manage.py runserver 127.0.0.1:$PORT --noreload", true);
    assert_eq!(draft(&django)["service"]["web"]["setup"], "python3 manage.py migrate --noinput".into());
}

#[test]
fn cargo_and_go_projects_get_a_service_only_if_they_serve() {
    serves(&[("Cargo.toml", "[dependencies]\naxum = '0.8'")], "rust", "cargo run --quiet", false);
    serves(&[("go.mod", ""), ("cmd/api/main.go", "http.ListenAndServe(")], "go", "go run ./cmd/api", false);
    for file in ["Cargo.toml", "go.mod", "README"] {
        assert!(!draft(&[(file, "")]).contains_key("service"));
    }
}

#[test]
fn the_first_feature_is_unproven_until_its_suggested_steps_work() {
    let project = Project::new();
    project.write("index.html", "<label>Name <input id=who></label><button>Save</button><p id=saved></p>");
    project.verify(&["init"]).exits(0).says("verify doctor").says("verify try 'open").says("reviewer = \"claude -p\"");
    assert_eq!(project.gate(&[]).exits(1).feature("first")["status"], "unproven");
    let manifest = project.read("features.toml").replace("# steps", "steps").replace("#   {", "{").replace("# ]", "]");
    project.write("features.toml", manifest);
    project.sh("sed -i.ignored 's/<button/& onclick=\"saved.textContent = who.value\"/' index.html");
    project.gate(&[]).exits(0);
}

#[test]
fn nothing_is_overwritten() {
    let project = Project::with_manifest("# mine");
    project.verify(&["init"]).exits(2).says("overwrites nothing");
    assert_eq!(project.read("features.toml"), "# mine");
}

#[test]
fn what_is_built_is_started_in_place_of_a_development_server() {
    for (scripts, run) in [
        (r#""dev": "vite", "build": "vite build", "start": "NODE_ENV=production node server.js""#, "npm run start"),
        (r#""dev": "react-router dev", "build": "x", "start": "react-router-serve build/index.js""#, "npm run start"),
        (r#""dev": "vite", "build": "vite build", "start": "vite preview""#, "npm run start -- --port $PORT"),
        (r#""dev": "vite", "start": "node server.js""#, "npm run dev -- --port $PORT"),
        (r#""dev": "vite", "build": "vite build""#, "npm run dev -- --port $PORT"),
    ] {
        let package = format!(r#"{{"scripts": {{{scripts}}}, "devDependencies": {{"vite": "7"}}}}"#);
        serves(&[("package.json", &package), ("public/icon.svg", "")], "node", run, true);
    }
}

#[test]
fn a_command_line_program_with_a_page_does_not_require_a_browser() {
    for program in [
        ("package.json", r#"{"bin": {"todo": "cli.js"}}"#),
        ("pyproject.toml", "[project.scripts]\ntodo = 'todo:main'"),
        ("Cargo.toml", "[dependencies]\nclap = '4'"),
        ("go.mod", "require github.com/spf13/cobra v1.9.1"),
    ] {
        assert!(!draft(&[program, ("index.html", "")]).contains_key("settings"), "{program:?}");
    }
}

const VITE: &str = r#"{"scripts": {"dev": "vite", "build": "vite build"}}"#;
const EXPRESS: &str = r#"{"scripts": {"start": "node .", "test": "node --test"}, "dependencies": {"express": "5"}}"#;

#[test]
fn a_front_end_and_a_back_end_get_a_service_each_and_their_checks() {
    let manifest = draft(&[
        ("frontend/package.json", VITE),
        ("frontend/vite.config.ts", "// http://localhost:1111\nproxy: { '/api': 'http://127.0.0.1:8000' }"),
        ("backend/requirements.txt", "fastapi\npytest"),
        ("backend/app/main.py", "app = FastAPI()"),
    ]);
    let wanted = toml::toml! {
        [api]
        dir = "backend"
        run = "python3 -m uvicorn app.main:app --port $PORT"
        port = 8000
        [web]
        dir = "frontend"
        run = "npm run dev -- --port $PORT"
    };
    assert_eq!(manifest["service"], wanted.into());
    let wanted = toml::toml! {
        backend-test = { dir = "backend", run = "python3 -m pytest", tests = true }
        frontend-build = { dir = "frontend", run = "npm run build" }
    };
    assert_eq!(manifest["check"], wanted.into());
    assert_eq!(manifest["settings"]["require"], "browser".into());
}

#[test]
fn a_front_end_keeps_the_port_that_its_back_end_lets_in() {
    let manifest = draft(&[
        ("client/package.json", VITE),
        ("client/.env", "VITE_API=http://localhost:3000"),
        ("server/package.json", EXPRESS),
        ("server/index.js", "log('http://localhost:3000'); cors({ origin: 'http://localhost:5173' })"),
    ]);
    assert_eq!(manifest["service"]["api"]["port"], 3000.into());
    assert_eq!(manifest["service"]["web"]["port"], 5173.into());
}

#[test]
fn either_end_may_be_the_root_or_part_of_a_workspace() {
    let dirs = |files: &[(&str, &str)]| {
        let manifest = draft(files);
        ["api", "web"].map(|name| {
            manifest["service"]
                .get(name)
                .map(|it| it.get("dir").map_or(".", |dir| dir.as_str().unwrap()).to_owned())
                .unwrap_or_default()
        })
    };
    assert_eq!(dirs(&[("manage.py", ""), ("frontend/package.json", VITE)]), [".", "frontend"]);
    assert_eq!(dirs(&[("package.json", VITE), ("server/package.json", EXPRESS)]), ["server", "."]);
    assert_eq!(dirs(&[("backend/manage.py", ""), ("frontend/index.html", "")]), ["backend", "frontend"]);
    assert_eq!(dirs(&[("backend/manage.py", "")]), ["", "backend"]);
    assert_eq!(dirs(&[("pyproject.toml", ""), ("api/main.py", "app = FastAPI()")]), ["", "."]);
    assert_eq!(dirs(&[("package.json", EXPRESS), ("docs/package.json", VITE)]), ["", "."]);

    let manifest = draft(&[
        ("package.json", r#"{"scripts": {"build": "pnpm -r build"}}"#),
        ("pnpm-lock.yaml", ""),
        ("apps/web/package.json", VITE),
        ("apps/api/package.json", EXPRESS),
    ]);
    assert_eq!(manifest["service"]["web"]["run"], "pnpm run dev --port $PORT".into());
    assert_eq!(manifest["check"].as_table().unwrap().keys().collect::<Vec<_>>(), ["api-test"]);
}
