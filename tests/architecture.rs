//! Holds the source to docs/architecture.md.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each may import only those after it.
const LAYERS: [&str; 12] =
    ["front", "autonomy", "app", "report", "verdict", "trust", "engine", "drivers", "plan", "manifest", "model", "sys"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each file's path below `src`, and its code less any tests, which may use whatever makes them short.
fn sources() -> Vec<(String, String)> {
    let src = in_repository("src");
    let tests = Regex::new(r"(?s)#\[cfg\(test\)\]\n(mod tests|impl \w+) \{.*?\n\}").unwrap();
    let files = ignore::Walk::new(&src).map(|entry| entry.unwrap().into_path());
    let code = files.filter(|path| path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs"));
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path.strip_prefix(&src).unwrap().display().to_string(), tests.replace_all(&text, "").into_owned())
    };
    code.map(read).collect()
}

fn files_with(words: &str) -> Vec<String> {
    let mut files: Vec<_> =
        sources().into_iter().filter(|(_, code)| code.contains(words)).map(|(path, _)| path).collect();
    files.sort();
    files
}

/// The layers that a file names, from the crate's root or by climbing to it.
fn imports(path: &str, code: &str) -> BTreeSet<String> {
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let from_the_root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{[^;]*)")).unwrap();
    let named = from_the_root.captures_iter(code).map(|found| found.extract::<1>().1[0]);
    let words = named.flat_map(|names| names.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| LAYERS.contains(word)).map(str::to_owned).collect()
}

#[test]
fn an_import_is_found_however_it_is_spelt() {
    let code = "use crate::{app, report::html};\nuse super::super::trust;\nuse super::plan;\nlet x = crate::sys::git;";
    assert_eq!(imports("model/step.rs", code), ["app", "report", "sys", "trust"].map(String::from).into());
}

#[test]
fn a_layer_imports_only_those_below_it() {
    let mut upward = vec![];
    for (path, code) in sources().iter().filter(|(path, _)| path != "lib.rs" && path != "main.rs") {
        let layer = LAYERS.iter().position(|layer| path.starts_with(&format!("{layer}/")));
        let above = &LAYERS[..layer.unwrap_or_else(|| panic!("{path} is in no layer"))];
        let wrong = imports(path, code).into_iter().filter(|import| above.contains(&&**import));
        upward.extend(wrong.map(|import| format!("{path} imports {import}")));
    }
    assert_eq!(upward, [] as [String; 0]);
}

#[test]
fn the_docs_list_the_layers_in_order_and_name_only_files_that_exist() {
    let docs = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let rows = Regex::new(r"(?m)^\| `(\w+)/` \|").unwrap();
    assert_eq!(rows.captures_iter(&docs).map(|row| row.extract::<1>().1[0]).collect::<Vec<_>>(), LAYERS);
    let paths = Regex::new(r"`((?:\w+/)+[\w.]*)`").unwrap();
    for path in paths.captures_iter(&docs).map(|path| path.extract::<1>().1[0]) {
        assert!(in_repository("src").join(path).exists() || in_repository(path).exists(), "{path}");
    }
}

#[test]
fn only_the_judge_grants_evidence() {
    assert_eq!(files_with("Evidence::grant"), ["verdict/judge.rs"]);
}

#[test]
fn only_its_owner_opens_the_ledger() {
    assert_eq!(files_with("StateFile::Ledger"), ["trust/state/ledger.rs"]);
}

#[test]
fn the_rules_of_settling_and_of_the_verdict_read_no_clock() {
    let clocks = [files_with("::now()"), files_with(".elapsed()")].concat();
    let pure = |path: &&String| path.starts_with("verdict/") || path.ends_with("settle/rules.rs");
    assert_eq!(clocks.iter().find(pure), None);
}
