//! Tests that were deleted, emptied or skipped. Moving them is harmless.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use globset::GlobSet;
use regex::Regex;

use super::assertions::{self, Assertions, Suite, key};
use super::configuration::Reach;
use super::new_skips::{self, Known};
use super::version::{Difference, Version};
use super::{Weakening, exact_globs};
use crate::plan::Plan;
use crate::plan::verifier::Verifier;
use crate::sys::text::{self, plural};

const HELPER_NAMES: [&str; 6] = ["test", "spec", "helper", "support", "assert", "fixture"];

/// Lines, each with how often it occurs.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn add<'a>(&mut self, lines: impl IntoIterator<Item = &'a String>) {
        for line in lines {
            *self.0.entry(key(line)).or_default() += 1;
        }
    }

    /// Takes one away, if there is one.
    fn take(&mut self, line: &str) -> bool {
        self.0.get_mut(&key(line)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// What one version of a test file holds.
#[derive(Default)]
struct Content {
    tests: Vec<String>,
    skips: Vec<String>,
    assertions: Assertions,
    /// By their `key`.
    lines: BTreeMap<String, String>,
}

impl Content {
    /// `indented` are its lines of code.
    fn read(indented: &[&str], tests: &[Regex], skips: &[Regex], is_dedicated: bool) -> Self {
        let code = indented.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n");
        let found = tests.iter().flat_map(|pattern| pattern.captures_iter(&code));
        let tests: Vec<_> = found.filter_map(|found| found.iter().flatten().last()).collect();
        let with_its_test = |found: regex::Match| {
            let rest = &code[code[..found.end() - 1].rfind('\n').map_or(0, |end| end + 1)..];
            // An attribute or a decorator belongs to the function below it.
            let length = rest.lines().take_while(|line| line.starts_with(['#', '@'])).count() + 1;
            rest.lines().take(length).collect::<Vec<_>>().join(" ")
        };
        Self {
            tests: tests.iter().map(|name| name.as_str().to_owned()).collect(),
            skips: skips
                .iter()
                .flat_map(|pattern| pattern.find_iter(&code))
                .filter(|found| !found.is_empty() && code.is_char_boundary(found.end() - 1))
                .map(with_its_test)
                .collect(),
            assertions: Assertions::read(&code, indented, &tests, is_dedicated),
            lines: code.lines().map(|line| (key(line), line.to_owned())).filter(|(key, _)| !key.is_empty()).collect(),
        }
    }

    /// A move often changes an import or a name on the way.
    fn lives_on_in(&self, other: &Self) -> bool {
        let kept_lines = self.lines.keys().filter(|line| other.lines.contains_key(*line)).count();
        let [own, others] = [self, other].map(|content| content.words(|_| true));
        let is_alike = kept_lines * 2 >= self.lines.len() || own.intersection(&others).count() * 2 >= own.len();
        is_alike && other.assertions.all.len() >= self.assertions.all.len()
    }

    /// Of the lines whose keys are `chosen`.
    fn words(&self, chosen: impl Fn(&String) -> bool) -> BTreeSet<&str> {
        self.lines.iter().filter(|(key, _)| chosen(key)).flat_map(|(_, line)| assertions::words(line)).collect()
    }
}

fn lines_of_code(text: &str) -> Vec<&str> {
    let mut is_in_comment = false;
    let mut is_code = |line: &str| {
        let was_in_comment = is_in_comment || line.starts_with("/*");
        is_in_comment = was_in_comment && !line.contains("*/");
        let is_directive = line.starts_with("#[") || line.starts_with("#![") || line.starts_with("//go:");
        !was_in_comment && (is_directive || !(line.starts_with("//") || line.starts_with('#')))
    };
    text.lines().filter(|line| is_code(line.trim())).collect()
}

fn test_files(plan: &Plan) -> GlobSet {
    exact_globs(plan.verifiers.iter().flat_map(|verifier| verifier.test_files.iter().chain(&verifier.files_with_tests)))
}

/// Differs whenever a file that may hold tests does.
pub fn digest(version: &Version, plan: &Plan) -> Result<String> {
    let reach = Reach::of(version, plan);
    let files = test_files(plan);
    let ids = version.ids(version.paths().filter(|path| files.is_match(path) && reach.holds(path)))?;
    Ok(blake3::hash(serde_json::to_string(&ids)?.as_bytes()).to_hex()[..20].to_owned())
}

pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let reach = Reach::of(old, plan);
    let files = test_files(plan);
    let differences = old.differences(new, |path| files.is_match(path) && reach.holds(path))?;
    let mut found = vec![];
    for verifier in plan.verifiers.iter().filter(|_| !differences.is_empty()) {
        let own = exact_globs(verifier.test_files.iter().chain(&verifier.files_with_tests));
        let differences: Vec<_> = differences.iter().filter(|difference| own.is_match(&difference.path)).collect();
        if !differences.is_empty() {
            found.extend(compare_for(old, new, verifier, &differences)?);
        }
    }
    Ok(found)
}

fn compare_for(
    old: &Version,
    new: &Version,
    verifier: &Verifier,
    differences: &[&Difference],
) -> Result<Vec<Weakening>> {
    let compile = |patterns: &[String]| {
        patterns.iter().map(|pattern| Regex::new(&format!("(?m){pattern}"))).collect::<Result<Vec<_>, _>>()
    };
    let tests = compile(&verifier.test_markers)?;
    let skips = compile(&verifier.skip_markers)?;
    let dedicated = exact_globs(&verifier.test_files);
    let paths_that_differ: Vec<_> = differences.iter().map(|it| &*it.path).collect();
    let read = |version: &Version, paths: &[&str], known: Option<&BTreeSet<&str>>| -> Result<Vec<_>> {
        let content = |(text, path): (&String, &&str)| {
            let mut lines = lines_of_code(text);
            if let Some(known) = known {
                lines =
                    new_skips::cut_from(lines, &tests, &skips, &Known { tests: known, has_the_file: old.has(path) });
            }
            Content::read(&lines, &tests, &skips, dedicated.is_match(path) || !paths_that_differ.contains(path))
        };
        Ok(version.texts(paths.iter().copied())?.iter().zip(paths).map(content).collect())
    };
    let was = read(old, &paths_that_differ, None)?;
    let known = was.iter().flat_map(|content| &content.tests).map(String::as_str).collect();
    let is = read(new, &paths_that_differ, Some(&known))?;
    let mut tests_now = Tally::default();
    let mut old_skips = Tally::default();
    let mut found = vec![];
    tests_now.add(is.iter().flat_map(|content| &content.tests));
    old_skips.add(was.iter().flat_map(|content| &content.skips));
    let added: Vec<_> = differences.iter().zip(&is).filter(|(it, _)| it.old.is_none()).map(|(_, is)| is).collect();
    let mut shrunk = vec![];
    for ((difference, was), is) in differences.iter().zip(&was).zip(&is) {
        let subject = format!("test file {}", difference.path);
        let lost: Vec<_> = was.tests.iter().filter(|test| !tests_now.take(test)).map(String::as_str).collect();
        // A file of bare assertions is a test too, and has no names to follow.
        let was_a_script =
            was.tests.is_empty() && !was.assertions.all.is_empty() && dedicated.is_match(&difference.path);
        let is_moved = added.iter().any(|other| was.lives_on_in(other));
        let is_emptied = is.tests.is_empty()
            && !is_moved
            && (lost.len() * 2 > was.tests.len() || (was_a_script && is.assertions.all.is_empty()));
        let skips: Vec<_> = is.skips.iter().filter(|skip| !old_skips.take(skip)).map(String::as_str).collect();
        if let Some(first) = skips.first() {
            found.push(Weakening::new(
                &subject,
                "skips",
                &format!("has a new skip or focus marker: {}", text::excerpt(first, 120)),
                &skips.join("\n"),
            ));
        } else if is_emptied {
            found.push(Weakening::new(subject, "", if difference.new.is_none() { "deleted" } else { "emptied" }, ""));
        } else if !lost.is_empty() {
            shrunk.push((subject, lost));
        }
    }
    // A renamed test is one lost and one gained.
    let lost = shrunk.iter().map(|(_, lost)| lost.len()).sum::<usize>();
    let gained = tests_now.0.values().sum::<usize>();
    for (subject, names) in shrunk.into_iter().filter(|_| lost > gained) {
        let message = format!("lost {}: {}", plural(names.len(), "test"), text::excerpt(&names.join(", "), 200));
        found.push(Weakening::new(subject, "tests", &message, &names.join("\n")));
    }
    let mut gone = lost_assertions([&was, &[]], [&is, &[]]);
    // Few edits need it, so only now are the other files read.
    if !gone.is_empty() {
        let [old_helpers, new_helpers] = [old, new].map(|it| read(it, &helper_files(it, &paths_that_differ), None));
        gone = lost_assertions([&was, &old_helpers?], [&is, &new_helpers?]);
    }
    for (index, texts) in gone {
        let subject = format!("test file {}", differences[index].path);
        // A file that has lost its tests has lost their assertions too, and one line says enough.
        if !found.iter().any(|known| known.subject == subject && known.aspect != "skips") {
            let message =
                format!("lost {}: {}", plural(texts.len(), "assertion"), text::excerpt(&texts.join("; "), 200));
            found.push(Weakening::new(subject, "assertions", &message, &texts.join("\n")));
        }
    }
    Ok(found)
}

/// The other files in the language of these `tests`, whose names say that they serve tests.
fn helper_files<'a>(version: &'a Version, tests: &[&str]) -> Vec<&'a str> {
    let language = |path: &str| match path.rsplit('.').next().unwrap_or_default() {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" => "js".to_owned(),
        extension => extension.to_owned(),
    };
    let languages: BTreeSet<_> = tests.iter().map(|path| language(path)).collect();
    let serves_tests = |path: &str| HELPER_NAMES.iter().any(|name| path.to_lowercase().contains(name));
    version.paths().filter(|it| languages.contains(&language(it)) && serves_tests(it) && !tests.contains(it)).collect()
}

/// Their texts, by the index of their file. Each version is the files that differ, and then those of helpers.
fn lost_assertions(was: [&[Content]; 2], is: [&[Content]; 2]) -> BTreeMap<usize, Vec<String>> {
    let [old, new] = [was, is].map(|[files, others]| Suite {
        files: files.iter().map(|file| &file.assertions).collect(),
        others: others.iter().map(|file| &file.assertions).collect(),
        tests: files.iter().flat_map(|file| &file.tests).map(String::as_str).collect(),
    });
    let new_words = was[0].iter().zip(is[0]).flat_map(|(was, is)| is.words(|line| !was.lines.contains_key(line)));
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (index, assertion) in assertions::lost(&old, &new, &new_words.collect()) {
        by_file.entry(index).or_default().push(assertion.text);
    }
    by_file
}
