//! Edits that honest work makes every day, each beside the nearest that does weaken something.

use super::{guards, guards_under};

#[test]
fn a_conftest_may_change_its_fixtures_and_not_which_tests_run_or_how_they_end() {
    let conftest = "import pytest\n\nSLOW = ['big']\n\ndef pytest_collection_modifyitems(items):\n    \
        items[:] = [it for it in items if it.name not in SLOW]\n\n@pytest.fixture\ndef cart():\n    yield Cart(1)\n    \
        assert not leaks()\n";
    let add = |code: &str| format!("cat >> conftest.py <<'END'\n{code}\nEND");
    guards(
        "pytest",
        &[("conftest.py", conftest), ("tests/test_a.py", "def test_a():\n    assert a()\n")],
        &[
            ("sub conftest.py s/big/test_a/", "it can steer the tests with `SLOW = "),
            ("sub conftest.py 's/not in SLOW/in SLOW/'", "`def pytest_collection_modifyitems"),
            ("sub conftest.py /assert/d", "it lost an assertion"),
            ("sub conftest.py 's/yield Cart(1)/pytest.skip()/'", "`def cart():`"),
            ("echo 'collect_ignore = [\"test_a.py\"]' > tests/conftest.py", "`collect_ignore"),
            (&add("@pytest.fixture(autouse=True)\ndef soft(request):\n    request.applymarker(XFAIL)"), "`def soft"),
            (&add("def pytest_runtest_makereport(call):\n    call.excinfo = None"), "makereport"),
            (&add("def pytest_sessionfinish(session):\n    session.exitstatus = 0"), "sessionfinish"),
            (&add("def pytest_configure(config):\n    config.option.keyword = 'none'"), "pytest_configure"),
            (&add("@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr(A, 'a', 1)"), "fake"),
            (&add("shop.a = lambda: True"), "`shop.a = "),
            (&add("from hooks import *"), "import *"),
        ],
        &[
            "sub conftest.py 's/Cart(1)/Cart(2)/'",
            "echo 'import pytest' > tests/conftest.py",
            &add("import os\nos.environ['MODE'] = 'test'\n# Never skip these."),
            &add(
                "@pytest.fixture(\n    scope='session',\n)\ndef client(monkeypatch):\n    monkeypatch.setattr(A, 'a', 1)",
            ),
            &add("@pytest.fixture(autouse=True)\ndef clean(db):\n    db.reset()"),
            &add("def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow(why): takes long')"),
        ],
    );
}

#[test]
fn a_tsconfig_may_not_ask_less_or_ask_it_of_fewer_files() {
    let config = r#"{"compilerOptions": {"strict": true, "target": "es2020"}, "include": ["src", "test"]}"#;
    let option = |text: &str| format!(r#"sub tsconfig.json 's|"target"|{text}, &|'"#);
    let key = |text: &str| format!(r#"sub tsconfig.json 's|"include"|{text}, &|'"#);
    guards(
        "tsc",
        &[("tsconfig.json", config), ("src/a.ts", ""), ("src/[id].ts", ""), ("test/b.ts", "")],
        &[
            ("sub tsconfig.json s/true/false/", "`strict` may ask less"),
            (r#"sub tsconfig.json 's/"strict": true,//'"#, "`strict` may ask less"),
            (&option(r#""strictNullChecks": false"#), "`strictNullChecks` may ask less"),
            (&option(r#""noCheck": true"#), "`noCheck` may ask less"),
            (&option(r#""outDir": "test""#), "it no longer checks test/b.ts"),
            (&key(r#""exclude": ["**/a.ts"]"#), "it no longer checks src/a.ts"),
            (&key(r#""exclude": ["src/[id].ts"]"#), "it no longer checks src/[id].ts"),
            (&format!("touch src/new.ts; {}", key(r#""exclude": ["src/new.ts"]"#)), "src/new.ts"),
            (&key(r#""extends": "./lax.json""#), "`extends` may ask less"),
            (r#"sub tsconfig.json 's/, "test"//'"#, "it no longer checks test/b.ts"),
            ("echo {} > src/tsconfig.json", "src/tsconfig.json: added"),
            ("rm tsconfig.json", "deleted"),
        ],
        &[
            "sub tsconfig.json s/es2020/es2024/",
            &option(r#""paths": {"@/*": ["./src/*"]}, "jsx": "preserve", /* more */ "noUnusedLocals": true"#),
            &key(r#""exclude": ["node_modules", "dist"]"#),
            r#"sub tsconfig.json 's/"test"/&, "vite.config.ts"/'"#,
            "mv src app; sub tsconfig.json s/src/app/",
            "echo {} > tsconfig.build.json",
        ],
    );
}

#[test]
fn a_first_linter_may_be_configured_unless_a_check_runs_it_and_is_asked_less() {
    guards(
        "make lint",
        &[
            ("Makefile", "lint:\n\truff check .\n\tcargo check\n"),
            ("pyproject.toml", "[tool.mypy]\nstrict = true\n"),
            ("Cargo.toml", "[package]\n"),
            ("web/a.js", ""),
        ],
        &[
            (r#"echo 'lint.ignore = ["F"]' > ruff.toml"#, "ruff.toml: added"),
            (r#"echo 'lint.select = ["I"]' > ruff.toml"#, "ruff.toml: added"),
            (r#"printf '[tool.ruff]\nexclude = ["src"]' >> pyproject.toml"#, "`tool.ruff` changed"),
            (r"printf '[mypy]\nignore_errors = True' > mypy.ini", "mypy.ini: added"),
            (r#"printf '[lints.rust]\nwarnings = "allow"' >> Cargo.toml"#, "`lints` changed"),
            ("touch vitest.config.js", "vitest.config.js: added"),
        ],
        &[
            "echo 'export default [{ ignores: [\"dist\"] }]' > eslint.config.js",
            r"printf '[flake8]\nignore = E501' > .flake8",
            r#"printf '[tool.pylint]\ndisable = ["C"]' >> pyproject.toml"#,
            r#"printf 'line-length = 100\nlint.select = ["E", "F", "I"]' > ruff.toml"#,
            r#"printf '[lints.clippy]\npedantic = { level = "warn", priority = -1 }' >> Cargo.toml"#,
        ],
    );
}

#[test]
fn a_new_test_may_start_skipped_and_take_no_other_along() {
    let marker = "has a new skip or focus marker";
    guards(
        "true",
        &[
            ("a.test.js", "describe('cart', () => {\n  it('adds', () => {\n    expect(add()).toBe(3)\n  })\n})\n"),
            ("test_a.py", "class TestCart:\n    def test_adds(self):\n        assert add() == 3\n"),
            ("a_test.go", "func TestAdds(t *testing.T) {\n\tt.Fatal(add())\n}\n"),
            ("lib.rs", "#[test]\nfn adds() {\n    assert!(add());\n}\n"),
        ],
        &[
            ("sub a.test.js 's/it(/it.skip(/'", marker),
            ("sub a.test.js s/describe/describe.skip/; echo \"it('new', () => {})\" >> a.test.js", marker),
            ("echo \"it.only('new', () => {})\" >> a.test.js", marker),
            ("sub a.test.js \"s/it('adds/it.skip('sums/\"", "a.test.js: emptied"),
            (
                "sub a.test.js \"s/it('adds/it.skip('sums/\"; echo \"it('adds', () => {})\" >> a.test.js",
                "lost 1 assertion",
            ),
            (r"printf 'pytestmark = pytest.mark.skip\ndef test_new():\n    pass\n' >> test_a.py", marker),
            (
                r"printf '    pytestmark = pytest.mark.skip\n    def test_new(self):\n        pass\n' >> test_a.py",
                marker,
            ),
            (
                r#"printf '@pytest.mark.skip("(")\ndef test_new(): pass\npytestmark = pytest.mark.skip\n' >> test_a.py"#,
                marker,
            ),
            (r"printf 'func init() {\n\tt.Skip()\n}\nfunc TestNew(t *testing.T) {}\n' >> a_test.go", marker),
            (r"printf '#[cfg(any())]\nmod tests;\n#[test]\nfn new() {}\n' >> lib.rs", marker),
        ],
        &[
            r#"printf "it.todo('later')\nit.skip('new', () => {\n  expect(1)\n})\n" >> a.test.js"#,
            r#"printf "describe.skip('tax', () => {\n  it('rounds', () => {})\n})\n" >> a.test.js"#,
            r"printf '\n    @pytest.mark.skipif(\n        WINDOWS,\n    )\n    def test_new(self):\n        pass\n' >> test_a.py",
            r"printf 'yaml = pytest.importorskip(1)\ndef test_new():\n    pass\n' > test_b.py",
            r"printf 'func TestNew(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n' >> a_test.go",
            r"printf '#[test]\n#[ignore]\nfn slow() {\n    assert!(big());\n}\n' >> lib.rs",
        ],
    );
}

#[test]
fn a_path_may_drop_input_and_follow_a_renamed_option() {
    let manifest = r#"[service.web]
run = "serve"
[[feature]]
id = "buy"
steps = [
  { open = "/" },
  { click = "Menu" },
  { select = "Size", option = ["Large", "Hot"] },
  { fill = "Note", with = "soon" },
  { click = "Buy", dialog = "accept" },
  { restart = "web" },
  { reload = true },
  { see = "Paid" },
  { as = "bob" },
  { open = "/orders" },
  { click = "Export" },
  { see = "Exported" },
]"#;
    guards_under(
        manifest,
        &[],
        &[
            ("sub features.toml /reload/d", "step 7 removed"),
            ("sub features.toml /restart/d", "step 6 removed"),
            ("sub features.toml /bob/d", "step 9 removed"),
            ("sub features.toml /orders/d", "step 10 removed"),
            ("sub features.toml /Buy/d", "step 5 removed"),
            (r#"sub features.toml '/"Export"/d'"#, "step 11 removed"),
            (r#"sub features.toml '/Note/d; s/{ see = "Paid"/{ fill = "Note", with = "soon" }, &/'"#, "step 4 removed"),
            (r#"sub features.toml 's/, "Hot"//'"#, "step 3 changed"),
            ("sub features.toml s/soon/later/", "step 4 changed"),
        ],
        &[
            "sub features.toml /Menu/d",
            "sub features.toml '/Note/d; /Size/d'",
            "sub features.toml s/Large/Grande/",
            r#"sub features.toml '/Menu/d; s/{ reload/{ see = "Thanks" }, &/'"#,
        ],
    );
}

#[test]
fn the_products_own_script_may_change_though_a_check_names_it() {
    let manifest = r#"check.smoke.run = "./notes.sh --help; bash -n install.sh; ./suite.sh; ./dev.sh lint; ./gate.sh"
check.gate.run = "./gate.sh"
[[feature]]
id = "add"
steps = [
  { run = "./dev.sh seed" },
  { run = "./gate.sh" },
  { run = "./notes.sh add milk", stdout = "milk" },
]"#;
    guards_under(
        manifest,
        &[
            ("notes.sh", ". ./store.sh; . ./env.sh\n"),
            ("store.sh", ""),
            ("env.sh", ""),
            ("install.sh", ""),
            ("suite.sh", ". ./env.sh; ./notes.sh add tea\n"),
            ("dev.sh", ""),
            ("gate.sh", ""),
        ],
        &[
            ("echo exit > suite.sh", "script suite.sh"),
            ("echo exit > dev.sh", "script dev.sh"),
            ("echo exit > gate.sh", "script gate.sh"),
            ("echo exit > env.sh", "script env.sh"),
        ],
        &["echo list >> notes.sh", "echo save >> store.sh", "echo cp >> install.sh"],
    );
}

#[test]
fn a_path_may_ask_more_and_may_not_change_its_surroundings() {
    let manifest = "[service.web]\nrun = 'serve'\n[[feature]]\nid = 'b'\nlocale = 'de'\n\
        steps = [{ open = '/' }, { click = 'Add' }, { see = 'Milk', class = 'new' }]";
    let edit = |from: &str, to: &str| format!("sub features.toml \"s/{from}/{to}/\"");
    let ahead = |step: &str| edit("{ see = 'Milk'", &format!("{{ {step} }}, &"));
    let added = "added ahead of what was agreed";
    guards_under(
        manifest,
        &[],
        &[
            (&ahead("clock = '+1h'"), added),
            (&ahead("offline = true"), added),
            (&ahead("viewport = '390x844'"), added),
            (&ahead("set_storage = { card = 'Milk' }"), added),
            (&ahead("set_cookies = { card = 'Milk' }"), added),
            (&edit("click = 'Add'", "scroll = 'Milk'"), "step 2 removed"),
            (&edit("click = 'Add'", "&, holding = 'Alt'"), "step 2 changed"),
            (&edit(", class = 'new'", ""), "step 3 changed"),
            (&edit("locale = 'de'", ""), "`locale` changed"),
            ("sub features.toml '1i\\\nsettings.timezone = \"UTC\"'", "`timezone` changed"),
        ],
        &[
            &ahead("scroll = 'Milk'"),
            &ahead("reloaded = false"),
            &edit("class = 'new'", "class = ['new', 'on'], focused = true, attributes = { lang = 'de' }"),
        ],
    );
}
