//! Takes off what task runners put before each line that a task prints.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

const MAX_REMEMBERED: usize = 10_000;
/// One runner may start another.
const MAX_LAYERS: usize = 3;

static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // turbo
        r"[\w@./-]+[:#][\w:.-]+:",
        // pnpm and bun
        r"[\w@./-]+ [\w:.-]+:",
        // concurrently, npm-run-all and yarn
        r"\[[\w@./: -]+\]:?",
        // Docker Compose
        r"[\w.-]+ +\|",
        // lerna and nx
        r"[\w@./-]+:",
    ];
    Regex::new(&format!(r"(?-u)^(?:{})(?: |\r?\n)", forms.join("|"))).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Prefixes {
    seen: HashSet<Vec<u8>>,
}

impl Prefixes {
    /// A line that `is_known` as it stands, such as `Tests: 3 passed`, is left whole.
    pub fn strip(&mut self, lines: &[u8], is_known: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let mut stripped = Vec::with_capacity(lines.len());
        for mut line in lines.split_inclusive(|byte| *byte == b'\n') {
            for _ in 0..MAX_LAYERS {
                match self.prefix_length(line).filter(|_| !is_known(line)) {
                    Some(length) => line = &line[length..],
                    None => break,
                }
            }
            stripped.extend_from_slice(line);
        }
        stripped
    }

    fn prefix_length(&mut self, line: &[u8]) -> Option<usize> {
        let prefix = PREFIX.find(line)?.as_bytes();
        let name = prefix.trim_ascii_end();
        // A line of a test's own may start with a bare name too, so one counts only from its second line on.
        let is_bare = name.ends_with(b":") && !name[..name.len() - 1].iter().any(|byte| b":# ]".contains(byte));
        if is_bare && !self.seen.contains(name) {
            if self.seen.len() == MAX_REMEMBERED {
                self.seen.clear();
            }
            self.seen.insert(name.to_vec());
            return None;
        }
        Some(prefix.len())
    }
}
