//! Reads how many tests ran from a check's output, as it goes by.

use std::sync::{Arc, Mutex, PoisonError};

use anstream::adapter::StripBytes;
use anyhow::Result;
use regex::bytes::{Regex, RegexBuilder};

use super::prefixes::Prefixes;
use crate::plan::verifier::Verifier;
use crate::sys::process::Sink;

/// No runner's summary is longer, and a line without an end must not fill the memory.
const LONGEST_LINE: usize = 4096;

#[derive(Debug, PartialEq)]
pub enum Count {
    Ran(u64),
    /// No runner's summary was seen, or it gave no number.
    Unknown,
}

#[derive(Clone)]
pub struct Counter(Arc<Mutex<Tallies>>);

struct Tallies {
    runners: Vec<Tally>,
    unfinished_line: Vec<u8>,
    escapes: StripBytes,
    prefixes: Prefixes,
}

struct Tally {
    /// `ran`, `less`, `none`, `some`, `skipped` and `failed`: the patterns, the matches and their sum.
    kinds: [(Vec<Regex>, u64, u64); 6],
}

impl Counter {
    pub fn new(verifiers: &[Arc<Verifier>]) -> Result<Self> {
        let compile = |patterns: &Vec<String>| -> Result<_> {
            // Unicode classes take far longer to compile, and few patterns need them.
            let build = |pattern: &str, unicode| {
                RegexBuilder::new(pattern).multi_line(true).crlf(true).unicode(unicode).build()
            };
            Ok((
                patterns.iter().map(|it| build(it, false).or_else(|_| build(it, true))).collect::<Result<_, _>>()?,
                0,
                0,
            ))
        };
        let mut runners = vec![];
        for runner in verifiers.iter().flat_map(|verifier| &verifier.runners) {
            let [ran, less, none, some, skipped, failed] = runner.patterns().map(compile);
            runners.push(Tally { kinds: [ran?, less?, none?, some?, skipped?, failed?] });
        }
        Ok(Self(Arc::new(Mutex::new(Tallies {
            runners,
            unfinished_line: vec![],
            escapes: StripBytes::default(),
            prefixes: Prefixes::default(),
        }))))
    }

    pub fn count(&self) -> Count {
        self.clone().write(b"\n");
        let mut total = 0_u64;
        let mut was_seen = false;
        let mut ran_some = false;
        for Tally { kinds: [ran, less, none, some, skipped, _] } in
            &self.0.lock().unwrap_or_else(PoisonError::into_inner).runners
        {
            total = total.saturating_add(ran.2.saturating_sub(less.2));
            was_seen |= ran.1 + none.1 + skipped.1 > 0;
            // A package whose tests were all skipped is reported as "ok" too. Where a runner has `less`, `some`
            // only corrects that: a row of dots could be any program's.
            ran_some |= some.1 > 0 && skipped.1 == 0 && (less.0.is_empty() || less.1 > 0);
        }
        if total > 0 || (was_seen && !ran_some) { Count::Ran(total) } else { Count::Unknown }
    }

    /// Ask after `count`, which reads the last line.
    pub fn saw_failures(&self) -> bool {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .runners
            .iter()
            .any(|Tally { kinds: [.., failed] }| failed.1 > 0)
    }
}

impl Sink for Counter {
    fn write(&mut self, chunk: &[u8]) {
        let Tallies { runners, unfinished_line, escapes, prefixes } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lines = std::mem::take(unfinished_line);
        escapes.strip_next(chunk).for_each(|plain| lines.extend_from_slice(plain));
        *unfinished_line = lines.split_off(lines.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        unfinished_line.truncate(LONGEST_LINE);
        let is_known = |line: &[u8]| {
            let mut patterns = runners.iter().flat_map(|tally| &tally.kinds).flat_map(|kind| &kind.0);
            patterns.any(|pattern| pattern.is_match(line))
        };
        let lines = prefixes.strip(&lines, is_known);
        for (patterns, matches, sum) in runners.iter_mut().flat_map(|tally| &mut tally.kinds) {
            for groups in patterns.iter().flat_map(|pattern| pattern.captures_iter(&lines)) {
                let numbers = groups
                    .iter()
                    .skip(1)
                    .flatten()
                    .filter_map(|group| str::from_utf8(group.as_bytes()).ok()?.parse().ok());
                *matches += 1;
                *sum = if groups.len() == 1 { *sum + 1 } else { numbers.fold(*sum, u64::saturating_add) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::files::WorkTree;

    fn count(output: &str) -> Count {
        let verifiers = crate::plan::verifier::load_all(&WorkTree(std::path::Path::new("/nonexistent"))).unwrap();
        let mut counter = Counter::new(&verifiers).unwrap();
        output.as_bytes().chunks(7).for_each(|chunk| counter.write(chunk));
        counter.count()
    }

    #[test]
    fn each_runners_summary_is_read() {
        for (output, tests) in [
            ("test result: ok. 3 passed; 0 failed; 1 ignored;\ntest result: ok. 2 passed; 0 failed; 0 ignored;", 5),
            ("test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out", 0),
            ("     Summary [   0.004s] 2 tests run: 2 passed, 1 skipped", 2),
            ("# tests 3\n# pass 2\n# fail 0\n# skipped 1", 2),
            ("ℹ tests 1\r\nℹ pass 1\r\nℹ fail 0\r\n", 1),
            ("ok 1 - /app/empty.test.js\n# pass 1\n# fail 0", 0),
            ("\x1b[2m      Tests \x1b[22m \x1b[1m\x1b[32m4 passed\x1b[39m\x1b[22m | 1 skipped\x1b[90m (5)\x1b[39m", 4),
            ("      Tests  2 skipped (2)", 0),
            ("No test files found, exiting with code 0", 0),
            ("Tests:       1 failed, 2 skipped, 3 passed, 6 total", 4),
            ("Tests:       2 skipped, 2 total", 0),
            ("======== 3 passed, 1 skipped, 2 warnings in 0.03s ========", 3),
            ("3 deselected in 0.01s", 0),
            ("Ran 3 tests in 0.001s\n\nOK (skipped=1)", 2),
            ("Ran 0 tests in 0.000s\n\nOK", 0),
            ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\nok  \tapp\t0.002s", 1),
            ("--- SKIP: TestA (0.00s)\nok  \tapp\t0.002s", 0),
            ("?   \tapp\t[no test files]", 0),
            ("ok  \tapp\t0.002s [no tests to run]", 0),
        ] {
            assert_eq!(count(output), Count::Ran(tests), "{output}");
        }
    }

    /// Lines from real runs.
    #[test]
    fn runs_that_pass_fail_skip_everything_or_match_nothing_are_counted() {
        for (output, tests) in [
            ("test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.18s", 3),
            ("test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out; finished in 0.00s", 0),
            (
                "    test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.39s\n     \
                 Summary [   0.405s] 3 tests run: 2 passed, 1 failed, 1 skipped",
                3,
            ),
            ("     Summary [   0.000s] 0 tests run: 0 passed, 4 skipped", 0),
            ("ℹ pass 2\nℹ fail 1\nℹ skipped 1\nℹ todo 1", 3),
            ("# pass 0\n# fail 0\n# skipped 5\n# todo 0", 0),
            ("✔ /tmp/e/a.test.js (219.316828ms)\nℹ pass 1\nℹ fail 0", 0),
            ("      Tests  3 passed | 1 skipped | 1 todo (5)", 3),
            ("      Tests  1 failed | 2 passed | 1 skipped | 1 todo (5)", 3),
            ("Tests:       1 skipped, 1 todo, 3 passed, 5 total", 3),
            ("No tests found, exiting with code 0", 0),
            ("1 failed, 1 passed, 2 skipped in 0.04s", 2),
            ("======================= 1 skipped, 3 deselected in 0.02s =======================", 0),
            ("s\nRan 1 test in 0.000s\n\nOK (skipped=1)", 0),
            ("...\nRan 0 tests in 0.000s\n\nOK", 0),
            ("--- FAIL: TestBad (0.00s)\nFAIL\nFAIL\tapp\t0.002s\n?   \tapp/cmd\t[no test files]", 1),
            ("ok  \tapp\t0.003s\tcoverage: [no statements] [no tests to run]", 0),
            (r#"{"Time":"2027-01-02T15:20:36.323015479Z","Action":"pass","Package":"app","Elapsed":0.005}"#, 0),
        ] {
            assert_eq!(count(output), Count::Ran(tests), "{output}");
        }
    }

    #[test]
    fn a_summary_is_read_behind_a_task_runners_prefix() {
        let prefixes = [
            "web:test: ",
            "@shop/web:test:unit: ",
            "packages/web test: ",
            ". test: ",
            "@shop/web: ",
            "\x1b[36mweb:\x1b[39m ",
            "[web] ",
            "[web]: ",
            "web-1  | ",
            "shop:test: [0] ",
        ];
        let summaries = [
            ("ℹ tests 3\nℹ pass 3", 3),
            ("PASS a.test.js\nTests:       4 passed, 4 total", 4),
            (" Test Files  1 passed (1)\n      Tests  2 passed (2)", 2),
            ("\n  5 passing (3ms)", 5),
            ("running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored;", 1),
        ];
        for (prefix, (summary, tests)) in prefixes.iter().flat_map(|it| summaries.map(|summary| (it, summary))) {
            let output: String = summary.lines().flat_map(|line| [prefix, line, "\n"]).collect();
            assert_eq!(count(&output), Count::Ran(tests), "{output}");
        }
        assert_eq!(count("expected: # pass 9\n# pass 1"), Count::Ran(1));
    }

    #[test]
    fn a_skipped_class_does_not_cancel_a_test_that_ran() {
        assert_eq!(count(".s\nRan 1 test in 0.000s\n\nOK (skipped=1)"), Count::Unknown);
    }

    #[test]
    fn other_output_gives_no_count() {
        for output in
            ["", "all good", "built in 0.52s", "in 0.52s", "?   \tapp/cmd\t[no test files]\nok  \tapp\t0.002s"]
        {
            assert_eq!(count(output), Count::Unknown, "{output}");
        }
    }
}
