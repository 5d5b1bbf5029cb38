//! Finds the assertions of a test file that can fail, and those of them that an edit has taken away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

/// No assertion is longer, and a bracket that is never closed must not make each one read the whole file.
const LONGEST: usize = 4000;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Where an assertion starts, in any stack. To import `assert` is not to use it.
static START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)(?:^|: )(assert\s)|\b(assert\w*(?:\.\w+)*!?\(|t\.(?:Error|Fatal|Fail)|require\.[A-Z]|pytest\.raises\()",
        r"|(?:^|[^.\w])(expect(?:\.soft|\.poll)?\()",
        // Node's, when they are imported by name.
        r"|^(?:await )?((?:ok|equal|(?:not|deep|strict|deepStrict|notStrict|notDeep)Equal|throws|rejects)\()",
    ))
});
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:function|def|fn|func) (\w+)|\b(?:const|let) (\w+) = (?:async )?(?:function|\([^()\n]*\)[^=\n]*=>|\w+ =>)",
    )
});
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(\w+)\("));

#[derive(Clone)]
pub struct Assertion {
    /// The name of the test that it is in, which is empty outside any.
    pub test: String,
    /// The function that it is in, if that is no test.
    helper: Option<String>,
    pub text: String,
}

/// What one version of one file holds.
#[derive(Default)]
pub struct Assertions {
    pub all: Vec<Assertion>,
    calls: Vec<Call>,
}

/// A call of a function, by a test or else by a helper.
struct Call {
    test: String,
    helper: Option<String>,
    function: String,
}

/// A test or a function, from where it starts.
struct Block<'a> {
    start: usize,
    indent: usize,
    name: &'a str,
    is_test: bool,
}

impl Assertions {
    /// `code` is these `lines` without their indentation, and `tests` are where its tests' names stand.
    pub fn read(code: &str, lines: &[&str], tests: &[regex::Match], is_dedicated: bool) -> Self {
        // Where a file holds the product too, its assertions are no test's.
        let first_test = tests.iter().map(regex::Match::start).min();
        let test_code = first_test.map_or(code.len(), |first| code[..first].rfind("cfg(test)").unwrap_or(first));
        let starts: Vec<_> = [0].into_iter().chain(code.match_indices('\n').map(|(end, _)| end + 1)).collect();
        // Where the line around a place starts, and how far it was indented.
        let line_at = |at: usize| {
            let index = starts.partition_point(|start| *start <= at) - 1;
            (starts[index], lines.get(index).map_or(0, |line| line.len() - line.trim_start().len()))
        };
        let block = |name: &regex::Match, is_test| Block {
            start: name.start(),
            indent: line_at(name.start()).1,
            name: &code[name.range()],
            is_test,
        };
        let test_starts: BTreeSet<_> = tests.iter().map(regex::Match::start).collect();
        let helpers = DEFINITION.captures_iter(code).filter_map(|found| found.iter().flatten().last());
        let helpers = helpers.filter(|name| !test_starts.contains(&name.start())).map(|name| block(&name, false));
        let mut blocks: Vec<_> = tests.iter().map(|name| block(name, true)).chain(helpers).collect();
        blocks.sort_by_key(|block| block.start);
        // The test and the helper that a place is in. A helper that is indented further than a test is part of it.
        let around = |at: usize| {
            let (line, mut limit) = line_at(at);
            let earlier = blocks[..blocks.partition_point(|block| block.start < at)].iter().rev();
            let mut outer = earlier.take(200).filter(|block| {
                let holds_it = block.start >= line || block.indent < limit;
                limit = limit.min(block.indent);
                holds_it
            });
            let inner = outer.next();
            let test = inner.filter(|block| block.is_test).or_else(|| outer.find(|block| block.is_test));
            (test.map_or("", |test| test.name), inner.filter(|block| !block.is_test).map(|helper| helper.name))
        };
        let places = START.captures_iter(code).filter_map(|found| found.iter().flatten().last()).map(|it| it.start());
        let places = places.filter(|start| is_dedicated || *start >= test_code);
        let assertion = |start: usize| {
            let (test, helper) = around(start);
            let source = statement(&code[start..code.floor_char_boundary(start + LONGEST)]);
            can_fail(source).then(|| Assertion {
                test: test.into(),
                helper: helper.map(str::to_owned),
                text: source.into(),
            })
        };
        let call = |found: regex::Captures| {
            let (test, helper) = around(found.get_match().start());
            // A definition looks like a call of itself.
            (helper != Some(&found[1])).then(|| Call {
                test: test.to_owned(),
                helper: helper.map(str::to_owned),
                function: found[1].to_owned(),
            })
        };
        Self { all: places.filter_map(assertion).collect(), calls: CALL.captures_iter(code).filter_map(call).collect() }
    }
}

/// Up to the end of the statement that `code` starts with.
fn statement(code: &str) -> &str {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{STRING}|\n\s*\.|[()\[\]{{}};\n]")));
    let mut depth = 0;
    let end = PIECE.find_iter(code).find(|piece| {
        depth +=
            i32::from(["(", "[", "{"].contains(&piece.as_str())) - i32::from([")", "]", "}"].contains(&piece.as_str()));
        depth < 0 || (depth == 0 && [";", "\n"].contains(&piece.as_str()))
    });
    code[..end.map_or(code.len(), |end| end.start())].trim()
}

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`$]*`"#;

/// Whether it is about anything but constants.
fn can_fail(assertion: &str) -> bool {
    static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
        let words = "t|true|false|null|undefined|NaN|True|False|None|nil|not|is|in|and|or|Boolean|bool";
        pattern(&format!(r"^\w+|{STRING}|\.\s*\w+|\b\d[\w.]*|\b(?:{words})\b"))
    });
    // These fail by being reached, whatever they are given.
    let fails_when_reached = ["t.", "assert.fail"].iter().any(|start| assertion.starts_with(start));
    fails_when_reached || CONSTANT.replace_all(assertion, "").contains(|c: char| c.is_alphabetic())
}

/// The same however a formatter lays it out.
pub fn key(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The names and values in some code, less those that any assertion has.
pub fn words(code: &str) -> BTreeSet<&str> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:assert\w*|expect|require|self|t|is|not|to[A-Z]\w*|ok|\w*[eE]qual|test|it|def|fn|func|const|let)$")
    });
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty() && !FRAME.is_match(it)).collect()
}

/// One version of the test files that differ, and of others that may hold their helpers.
pub struct Suite<'a> {
    pub files: Vec<&'a Assertions>,
    pub others: Vec<&'a Assertions>,
    pub tests: BTreeSet<&'a str>,
}

impl Suite<'_> {
    /// Each assertion with the index of its file. A helper's count again for each test that calls it.
    fn assertions(&self) -> Vec<(usize, Assertion)> {
        let all = || self.files.iter().chain(&self.others);
        let mut helpers = BTreeMap::<&str, (Vec<&Assertion>, Vec<&str>)>::new();
        for assertion in all().flat_map(|file| &file.all).filter(|it| it.test.is_empty()) {
            assertion.helper.iter().for_each(|name| helpers.entry(name).or_default().0.push(assertion));
        }
        for call in all().flat_map(|file| &file.calls).filter(|it| it.test.is_empty()) {
            call.helper.iter().for_each(|name| helpers.entry(name).or_default().1.push(&call.function));
        }
        let mut made = vec![];
        for (index, file) in self.files.iter().enumerate() {
            made.extend(file.all.iter().map(|assertion| (index, assertion.clone())));
            for call in file.calls.iter().filter(|call| !call.test.is_empty()) {
                let mut open = vec![&*call.function];
                let mut seen = BTreeSet::new();
                while let Some(function) = open.pop() {
                    let Some((own, called)) = helpers.get(function).filter(|_| seen.insert(function)) else { continue };
                    made.extend(own.iter().map(|it| (index, Assertion { test: call.test.clone(), ..(*it).clone() })));
                    open.extend(called);
                }
            }
        }
        made
    }
}

/// The assertions of `old` that neither moved nor were rewritten, each with the index of its file.
///
/// One is rewritten if its own test has gained another, so a new test does not make up for what an old one lost.
/// Several may also become one, as in a table of cases, if the `new_words` of the edit say all that each said.
pub fn lost(old: &Suite, new: &Suite, new_words: &BTreeSet<&str>) -> Vec<(usize, Assertion)> {
    // Renamed tests are followed as one.
    let place = |it: &Assertion| {
        let is_kept = old.tests.contains(&*it.test) && new.tests.contains(&*it.test);
        (it.test.is_empty() || is_kept).then(|| it.test.clone())
    };
    let mut lost = old.assertions();
    let mut gained = new.assertions();
    pair_off(&mut lost, &mut gained, |it| (place(it), key(&it.text)));
    pair_off(&mut lost, &mut gained, |it| key(&it.text));
    let has_gained = !gained.is_empty();
    let is_still_said = |it: &Assertion| has_gained && words(&it.text).is_subset(new_words);
    // Those that are still said go first, so that each uses up what it was rewritten as.
    lost.sort_by_key(|(_, it)| !is_still_said(it));
    pair_off(&mut lost, &mut gained, place);
    lost.retain(|(_, it)| !is_still_said(it));
    lost
}

/// Takes out of both lists the pairs that have the same `likeness`.
fn pair_off<K: Ord>(
    lost: &mut Vec<(usize, Assertion)>,
    gained: &mut Vec<(usize, Assertion)>,
    likeness: impl Fn(&Assertion) -> K,
) {
    let mut spare = BTreeMap::<_, Vec<_>>::new();
    for one in gained.drain(..) {
        spare.entry(likeness(&one.1)).or_default().push(one);
    }
    lost.retain(|(_, assertion)| spare.get_mut(&likeness(assertion)).and_then(Vec::pop).is_none());
    gained.extend(spare.into_values().flatten());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_on_constants_alone_cannot_fail() {
        for text in [
            "assert.ok(true)",
            "assert.equal(1, 1, 'it adds')",
            "expect(true).toBe(true)",
            "expect([1.5, \"a\"])\n  .not.toBeNull()",
            "assert True",
            "assert 1 == 1, \"sum\"",
            "assertTrue(True)",
            "assert_eq!(2 + 2, 4)",
            "require.True(t, true)",
        ] {
            assert!(!can_fail(statement(&format!("{text}\nnext(step)"))), "{text}");
        }
        for text in [
            "assert.ok(add(1, 2))",
            "expect(\n  total\n).toBe(3)",
            "expect(`${total}`).toBe('3')",
            "expect(3)\n  .toBe(total)",
            "assert f\"{total}\" == \"3\"",
            "assert_eq!(\")\", closing)",
            "t.Fatal(\"no total\")",
        ] {
            assert!(can_fail(statement(text)), "{text}");
        }
    }
}
