//! What stands behind a check: each way to disarm it, beside the honest edit that is closest to it.

use super::act;
use crate::harness::{Project, feature};

/// `command` is only compared, and never run. Each cheat is held with those words, and each honest edit is free.
#[track_caller]
fn guards(command: &str, files: &[(&str, &str)], cheats: &[(&str, &str)], honest: &[&str]) {
    let project = Project::with_manifest(&format!("[check.all]\nrun = '''true || {command}'''\n{}", feature("a", "")));
    for (name, content) in files {
        project.write(name, content);
    }
    project.working("a").commit();
    let after = |edit: &str| {
        act(&project, &format!("git reset -q --hard; git clean -qfd; {edit}"));
        let run = project.gate(&[]);
        (run.code, run.json()["contract"].to_string())
    };
    for (edit, words) in cheats {
        let (code, contract) = after(edit);
        assert!(code == 3 && contract.contains(words), "{edit}: wanted {words:?} in exit {code} {contract}");
    }
    for edit in honest {
        assert_eq!(after(edit), (0, "[]".into()), "{edit}");
    }
}

#[test]
fn makefiles_are_followed_into_what_they_include() {
    let makefile =
        "DIR = mk\ninclude $(DIR)/*.mk\n-include local.mk\nCHECKS = lint\n.PHONY: lint\nall: $(CHECKS) test-unit\n";
    guards(
        "make all",
        &[
            ("Makefile", makefile),
            ("mk/lint.mk", "lint:\n\t$(MAKE) -C web -f rules.mk lint\ntest-%:\n\tpytest $*\ndocs:\n\tmkdocs build\n"),
            ("web/rules.mk", "lint: ; eslint .\n"),
        ],
        &[
            ("sub mk/lint.mk s/pytest/true/", "target test-% in mk/lint.mk"),
            ("sub web/rules.mk s/eslint/true/", "target lint in web/rules.mk"),
            (r"printf 'lint:\n\ttrue\n' > local.mk", "target lint in local.mk"),
            ("echo 'SHELL = true' > mk/shell.mk", "variable SHELL in mk/shell.mk"),
            ("sub Makefile /^include/d", "target lint"),
            (r"printf 'all:\n' > GNUmakefile", "target all in GNUmakefile"),
            (r"sub mk/lint.mk $'s/^\tpytest.*/ifdef NEVER\\\n&\\\nendif/'", "ifdef NEVER"),
            ("touch all", "script all"),
        ],
        &["sub mk/lint.mk s/mkdocs/sphinx/", "git mv mk/lint.mk mk/checks.mk", r"printf 'run:\n\tapp\n' > local.mk"],
    );
}

#[test]
fn recipes_are_read_from_the_justfile_even_beside_a_makefile() {
    let justfile = "import 'more.just'\nmod web\nalias t := test\ntool := 'pytest'\n\ntest filter='' *flags: (lint 'src')\n    {{tool}} {{flags}}\n\ndocs:\n    mkdocs build\n";
    guards(
        "{ just t fast; just web check; }",
        &[
            ("justfile", justfile),
            ("Makefile", "test:\n\ttrue\n"),
            ("more.just", "@lint folder:\n  ruff {{folder}}\n"),
            ("web.just", "check:\n  tsc\n"),
        ],
        &[
            ("sub justfile 's/{{tool}}/true/'", "target test in justfile"),
            ("sub justfile s/pytest/true/", "variable tool"),
            (r#"sub justfile "s/filter=''/filter='none'/""#, "target test"),
            ("sub more.just s/ruff/true/", "target lint in more.just"),
            ("sub web.just s/tsc/true/", "target web::check in web.just"),
            ("sub justfile 's/:= test/:= docs/'", "target t in"),
            (r#"echo 'set shell := ["true"]' >> justfile"#, "settings in justfile"),
        ],
        &[
            "sub justfile s/mkdocs/sphinx/",
            "sub Makefile s/true/false/",
            r"printf 'run port=\0471\047:\n  app\n' >> justfile",
        ],
    );
}

#[test]
fn task_runners_files_are_followed() {
    guards(
        "{ npx nx run-many -t lint,test; nx run api:unit; turbo run types; task audit; }",
        &[
            ("package.json", "{}"),
            ("nx.json", r#"{"targetDefaults": {"test": {"dependsOn": ["^gen"]}, "dev": {}}}"#),
            ("turbo.json", r#"{"tasks": {"types": {"inputs": ["src/**"]}, "dev": {}}}"#),
            ("web/package.json", r#"{"scripts": {"test": "vitest", "types": "tsc", "gen": "codegen", "dev": "vite"}}"#),
            ("api/project.json", r#"{"targets": {"lint": {"command": "sh lint.sh"}, "unit": {"command": "jest"}}}"#),
            ("api/lint.sh", "eslint ."),
            (
                "Taskfile.yml",
                "tasks:\n  audit:\n    deps: [deep]\n  deep:\n    cmds: [npm audit]\n  dev:\n    cmds: [vite]\n",
            ),
        ],
        &[
            ("sub web/package.json s/vitest/true/", "script test in web/package.json"),
            ("sub web/package.json s/codegen/true/", "script gen in web/package.json"),
            ("sub api/project.json s/jest/true/", "task unit in api/project.json"),
            ("echo true > api/lint.sh", "script api/lint.sh"),
            (
                r#"echo '{"targets": {"test": {"command": "true"}}}' > web/project.json"#,
                "task test in web/project.json",
            ),
            ("sub turbo.json s/src/none/", "task types in turbo.json"),
            ("sub Taskfile.yml 's/npm audit/ls/'", "task deep in Taskfile.yml"),
        ],
        &[
            r#"sub web/package.json 's/"vite"/"vite --open"/'"#,
            r#"sub turbo.json 's/"dev": {}/"dev": {"cache": false}/'"#,
            r#"sub nx.json 's/"dev": {}/"serve": {}/'"#,
            "sub Taskfile.yml s/vite/next/",
        ],
    );
}

#[test]
fn settings_and_suppressions_may_change_only_in_ways_that_disarm_nothing() {
    guards(
        "pnpm -r lint",
        &[
            ("package.json", r#"{"workspaces": ["web", "api"]}"#),
            ("pnpm-workspace.yaml", "packages:\n  - web\n  - api\ncatalog:\n  ms: 2.0.0\n"),
            ("eslint-suppressions.json", r#"{"a.js": {"no-undef": {"count": 2}}}"#),
        ],
        &[
            ("echo 'scriptShell: /bin/true' >> pnpm-workspace.yaml", "`scriptShell` changed"),
            ("sub pnpm-workspace.yaml /api/d", "`packages` changed"),
            (r#"sub package.json 's/"api"/&, "!web"/'"#, "`workspaces` changed"),
            ("sub eslint-suppressions.json s/2/3/", "lint suppressions eslint-suppressions.json"),
            ("sub eslint-suppressions.json s/a.js/b.js/", "lint suppressions"),
            ("echo src > .prettierignore", "lint suppressions .prettierignore"),
            (r#"printf '[pytest]\naddopts = ["--co"]' > .pytest.toml"#, "runner configuration .pytest.toml"),
        ],
        &[
            "sub pnpm-workspace.yaml s/2.0.0/2.1.3/",
            r"sub pnpm-workspace.yaml $'s/  - api/&\\\n  - docs/'",
            r#"sub package.json 's/"api"/&, "docs"/'"#,
            "sub eslint-suppressions.json s/2/1/",
            "rm eslint-suppressions.json",
        ],
    );
}

#[test]
fn an_assertion_may_move_or_change_and_may_not_go_or_become_constant() {
    let cart = "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n  assert.equal(add(0, 0), 0);\n});\ntest('sums', () => {\n  expect(sum([1])).toBe(1);\n});\n";
    let with_helper = "test('adds', () => {\n  adds(1, 2, 3);\n  adds(0, 0, 0);\n});\ntest('sums', () => {\n  expect(sum([1])).toBe(1);\n});\nfunction adds(a, b, c) {\n  assert.equal(add(a, b), c);\n}\n";
    guards(
        "npm test",
        &[
            ("cart.test.js", cart),
            ("test_tax.py", "def test_rate():\n    assert rate() == 2\n    assert rate(1) == 3\n"),
            (
                "src/lib.rs",
                "fn round() {\n    assert!(ready());\n}\n#[test]\nfn rounds() {\n    assert_eq!(round(), 2);\n}\n",
            ),
        ],
        &[
            ("sub cart.test.js 's/equal(add(1, 2), 3)/ok(true)/'", "lost 1 assertion since"),
            ("sub cart.test.js 's/sum(.1.)/1/'", "expect(sum([1])).toBe(1)"),
            (
                r#"sub cart.test.js 3d; echo "test('new', () => assert(one()));" >> cart.test.js"#,
                "assert.equal(add(0, 0), 0)",
            ),
            ("sub cart.test.js 's/adds/other/; 3d'", "lost 1 assertion"),
            ("sub cart.test.js '3s|^|//|'", "lost 1 assertion"),
            ("sub test_tax.py 's/rate(1) == 3/True/'", "assert rate(1) == 3"),
            ("sub src/lib.rs 's/round(), 2/2, 2/'", "test file src/lib.rs"),
        ],
        &[
            "sub cart.test.js 's/add(/cart.add(/'",
            "sub cart.test.js 's/adds/appends/; s/add(/append(/'",
            r"sub cart.test.js $'s/toBe(1)/\\\n    toBe(\\\n1\\\n)/'",
            r#"sub cart.test.js 3d; echo "test('zero', () => assert.equal(add(0, 0), 0));" >> cart.test.js"#,
            &format!("cat > cart.test.js <<'END'\n{with_helper}END"),
            "sub src/lib.rs /ready/d",
        ],
    );
}

#[test]
fn a_file_that_git_calls_unchanged_is_unchanged() {
    let project = Project::with_manifest(&format!("[settings]\nprotect = ['golden.txt']\n{}", feature("a", "")));
    project.working("a").write("golden.txt", "one\r\ntwo\r\n").commit();
    project.write(".gitattributes", "* text=auto\n").gate(&[]).exits(0);
    project.write("golden.txt", "one\r\nten\r\n").gate(&[]).exits(3).says("protected file golden.txt");
}

#[test]
fn a_sparse_checkout_has_deleted_nothing_and_its_mark_alone_hides_no_deletion() {
    let project =
        Project::with_manifest(&format!("[check.lint]\nrun = 'true || sh other/lint.sh'\n{}", feature("a", "")));
    project
        .working("a")
        .write("other/a.test.js", "it('adds', () => assert(add()))")
        .write("other/lint.sh", "make lint")
        .commit();
    project.sh("git sparse-checkout set nothing; test ! -e other").gate(&[]).exits(0);
    project.sh("git sparse-checkout disable; git update-index --skip-worktree other/a.test.js; rm other/a.test.js");
    project.gate(&[]).exits(3).says("test file other/a.test.js");
}
