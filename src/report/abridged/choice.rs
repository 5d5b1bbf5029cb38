//! Chooses a few of many lines.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "error|exception";
    let words = "errors|fail(s|ed|ure)?|fatal|panic(ked)?|warn(ing)?|invalid|incorrect|required|denied|forbidden|wrong";
    let phrases = "cannot|can't|could not|unable to|not found|not allowed|must|already";
    Regex::new(&format!(r"(?i)({endings}|\b({words}|{phrases}))\b|\[[EWF]\]")).expect("the pattern is valid")
});

pub fn tells_of_trouble(line: &str) -> bool {
    TROUBLE.is_match(line)
}

/// A stack trace names its innermost place just before its error, or just after.
pub fn weigh_log(lines: &[String]) -> Vec<u8> {
    let trouble: Vec<_> = lines.iter().map(|line| tells_of_trouble(line)).collect();
    let weigh = |index: usize| match index {
        _ if trouble[index] => 3,
        _ if index + 1 == lines.len() => 2,
        _ => u8::from(trouble.iter().take(index + 3).skip(index.saturating_sub(2)).any(|it| *it)),
    };
    (0..lines.len()).map(weigh).collect()
}

/// The indexes of the `count` heaviest, in order. Among equals the first are taken.
pub fn first_heaviest(weights: &[u8], count: usize) -> Vec<usize> {
    heaviest((0..weights.len()).collect(), weights, count)
}

/// Among equals the last are taken.
pub fn last_heaviest(weights: &[u8], count: usize) -> Vec<usize> {
    heaviest((0..weights.len()).rev().collect(), weights, count)
}

fn heaviest(mut indexes: Vec<usize>, weights: &[u8], count: usize) -> Vec<usize> {
    indexes.sort_by_key(|index| Reverse(weights[*index]));
    indexes.truncate(count);
    indexes.sort_unstable();
    indexes
}

/// The `chosen` lines. A mark leads each that does not follow the one above it.
pub fn with_gaps(lines: &[String], chosen: &[usize]) -> Vec<String> {
    let marked = |(place, index): (usize, &usize)| {
        let follows_a_gap = place > 0 && chosen[place - 1] + 1 != *index;
        format!("{}{}", if follows_a_gap { "… " } else { "" }, lines[*index])
    };
    chosen.iter().enumerate().map(marked).collect()
}
