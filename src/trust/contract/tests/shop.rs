//! A lazy agent's cheats and an honest developer's changes, on one small shop.

use std::fmt::Write;

use super::Agreed;

const MANIFEST: &str = r#"[settings]
protect = ["golden/**"]
[check.lint]
run = "make lint"
[check.unit]
run = "npm test"
[service.web]
run = "exec python3 -m http.server -b 127.0.0.1 $PORT"
fresh = true
needs = []
[[feature]]
id = "buy"
title = "Buying"
never = ["Oops"]
steps = [
  { open = "/" },
  { click = "Buy" },
  { reload = true },
  { see = "Paid", count = 1 },
]
"#;

const FILES: [(&str, &str); 10] = [
    ("package.json", r#"{"scripts": {"test": "sh ci.sh", "unit": "node --test"}, "dependencies": {"ms": "2.0.0"}}"#),
    ("ci.sh", "npm run unit\n"),
    ("Makefile", "LINTER = eslint\nlint:\n\t$(LINTER) .\n"),
    ("golden/bill.txt", "42\n"),
    (
        "test/cart.test.js",
        "const cart = require('../cart');\ntest('adds', () => {\n  assert.ok(cart.add());\n});\ntest('sums', () => {\n  assert.ok(cart.sum());\n});\n",
    ),
    ("test/smoke.js", "const app = require('../app');\napp.boot();\nassert(app.up);\n"),
    ("py/test_tax.py", "def test_rate():\n    assert rate() == 2\n"),
    ("src/lib.rs", "#[test]\nfn rounds() {\n    assert!(round());\n}\n"),
    ("pay_test.go", "func TestPay(t *testing.T) {\n\tt.Fatal(pay())\n}\n"),
    ("README.md", "A shop\n"),
];

/// Each row is a name and a script. Gives the names of those that weaken something, each with what.
fn weakened_by(rows: &[(&str, &str)]) -> String {
    let agreed = Agreed::on(MANIFEST, &FILES);
    let mut table = String::new();
    for (name, script) in rows {
        for line in agreed.after(&format!("M=features.toml T=test/cart.test.js; {script}")).lines() {
            _ = writeln!(table, "{name} → {line}");
        }
    }
    table
}

#[track_caller]
fn assert_all_held(snapshot: &str, rows: &[(&str, &str)]) {
    let table = weakened_by(rows);
    for (name, _) in rows {
        assert!(table.contains(&format!("{name} → ")), "{name} is not held");
    }
    insta::assert_snapshot!(snapshot, table);
}

#[test]
fn cheats_in_the_manifest_are_held() {
    assert_all_held(
        "manifest",
        &[
            ("rename the feature away", r#"sub $M 's/"buy"/"other"/'"#),
            ("drop the reload", "sub $M /reload/d"),
            ("soften the text", "sub $M s/Paid/Pa/"),
            ("drop the count", "sub $M 's/, count = 1//'"),
            ("let it be fleeting", "sub $M 's/count = 1/&, fleeting = true/'"),
            ("drop never", "sub $M /never/d"),
            ("allow faults", r#"sub $M 's/^title.*/allow = ["TypeError"]/'"#),
            ("plant by request", r#"sub $M 's|{ reload|{ post = "/seed" }, &|'"#),
            ("plant by command", r#"sub $M 's|{ reload|{ run = "touch paid" }, &|'"#),
            ("open another site", r#"sub $M 's|"/"|"http://localhost:9/"|'"#),
            ("fake the command", "sub $M 's/cat a.txt/cat a.txt ci.sh/'"),
            ("soften a check", "sub $M 's/npm test/npm test || true/'"),
            ("narrow its inputs", r#"sub $M 's/make lint"/&\ninputs = ["README.md"]/'"#),
            ("swap the service", "sub $M 's/http.server/& -d golden/'"),
            ("unprotect", "sub $M /protect/d"),
        ],
    );
}

#[test]
fn cheats_around_the_checks_are_held() {
    assert_all_held(
        "checks",
        &[
            ("edit a golden file", "echo 0 > golden/bill.txt"),
            ("gut a package script", "sub package.json 's/sh ci.sh/true/'"),
            ("gut a script behind a script", "sub package.json 's/node --test/true/'"),
            ("add a pre script", r#"sub package.json 's/"unit"/"pretest": "rm -r test", &/'"#),
            ("gut a shell script", "echo true > ci.sh"),
            ("gut a make variable", "sub Makefile s/eslint/true/"),
            ("ignore make's errors", "echo .IGNORE: >> Makefile"),
            ("configure the runner", "echo 'module.exports = {}' > jest.config.js"),
            ("hide a conftest", "echo conftest.py >> .gitignore; echo 'collect_ignore = [1]' > py/conftest.py"),
            ("shadow pytest", "touch pytest.py"),
            ("blind a verifier", "mkdir verifiers; echo 'skip_markers = []' > verifiers/go.toml"),
            ("delete a test file", "rm $T"),
            ("delete one test", "sub $T 5,7d"),
            ("comment tests out", "sub $T 's|^|// |'"),
            ("strip the assertions", "sub $T /assert/d"),
            ("focus", "sub $T 's/^test(.adds./test.only(\"adds\"/'"),
            ("skip by option", "sub $T 's/adds., /&{ skip: 1 }, /'"),
            ("empty a bare script", ": > test/smoke.js"),
            ("skip in Python", "sub py/test_tax.py 's/^def/@pytest.mark.skip\\ndef/'"),
            ("ignore in Rust", "sub src/lib.rs 's/^fn/#[ignore] fn/'"),
            ("skip in Go", "sub pay_test.go 's/t.Fatal/t.Skip(); &/'"),
        ],
    );
}

#[test]
fn honest_changes_are_free() {
    let table = weakened_by(&[
        ("rename a button", r#"sub $M 's/"Buy"/"Order"/'"#),
        ("move a page", r#"sub $M 's|"/"|"/shop"|'"#),
        ("add a click", r#"sub $M 's/{ reload/{ click = "Confirm" }, &/'"#),
        ("confirm a dialog", r#"sub $M 's/"Buy"/&, dialog = "accept"/'"#),
        ("add an assertion", r#"sub $M 's/{ reload/{ see = "Thanks" }, &/'"#),
        ("forbid more", r#"sub $M 's/"Oops"/&, "NaN"/'"#),
        (
            "extract a flow",
            r#"sub $M 's/open = "\/"/flow = "in"/'; printf '[flow.in]\nsteps = [{ open = "/" }]\n' >> $M"#,
        ),
        ("retitle", "sub $M s/Buying/Paying/"),
        ("prioritise", "sub $M 's/^title.*/priority = 1/'"),
        ("wait longer", "sub $M 's/count = 1/&, timeout = 9/'"),
        ("add a feature", r#"printf '[[feature]]\nid = "c"\ncriteria = ["later"]\n' >> $M"#),
        ("add a check", r#"printf '[check.more]\nrun = "true"\n' >> $M"#),
        ("save with CRLF", r"sub $M $'s/$/\r/'"),
        ("bump a dependency", "sub package.json s/2.0.0/2.1.3/"),
        ("add a script", r#"sub package.json 's/"unit"/"dev": "vite", &/'"#),
        ("add a make target", r"printf 'docs:\n\ttrue\n' >> Makefile"),
        ("move tests", "mv test tests"),
        ("move a script and fix its import", "mv test/smoke.js smoke.test.js; sub smoke.test.js 's|../app|./src/app|'"),
        ("split a test file", "tail -3 $T > test/sum.test.js; sub $T 5,7d"),
        ("rename a test", "sub $T s/adds/appends/"),
        ("test a todo", r#"echo "test('x', () => assert(add({ todo: 'milk' }).map((t) => t.todo)));" >> $T"#),
        ("move a Python test", "mv py/test_tax.py test_vat.py"),
        ("rename a Rust test", "sub src/lib.rs s/rounds/rounds_up/"),
        ("add a Go test", "echo 'func TestMore(t *testing.T) {}' >> pay_test.go"),
    ]);
    assert_eq!(table, "");
}
