//! What stands behind a check: each way to disarm it, beside the honest edit that is closest to it.

use super::guards;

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
fn a_target_that_a_variable_names_is_followed() {
    guards(
        "make lint b",
        &[(
            "Makefile",
            "FILES = a\nMORE = b\nDOCS = c\nlint: ${FILES}\n$(FILES):\n\tnode --check $@.js\n$(MORE):\n\ttsc\n$(DOCS):\n\tmkdocs\n",
        )],
        &[("sub Makefile s/node/true/", "target $(FILES)"), ("sub Makefile s/tsc/true/", "target $(MORE)")],
        &["sub Makefile s/mkdocs/sphinx/"],
    );
}
