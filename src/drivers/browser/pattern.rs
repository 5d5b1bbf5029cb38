//! Rewrites a regular expression for JavaScript, so that a manifest has one dialect wherever it is matched.

use std::fmt::Write;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}]";
const ASCII_WORD: &str = r"\w";

/// The source of an equivalent `RegExp` with the `u` flag.
pub fn to_javascript(pattern: &str) -> String {
    regex_syntax::parse(pattern).map_or_else(|_| "[]".into(), |tree| translate(&tree))
}

fn translate(tree: &Hir) -> String {
    match tree.kind() {
        HirKind::Empty => String::new(),
        // The page's text has its spaces and quotation marks folded, so a pattern's must be too.
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0)
            .replace('\u{a0}', " ")
            .replace(['‘', '’'], "'")
            .replace(['“', '”'], "\"")
            .chars()
            .map(escape)
            .collect(),
        HirKind::Class(Class::Unicode(class)) => ranges(class.iter().map(|range| (range.start(), range.end()))),
        HirKind::Class(Class::Bytes(class)) => {
            ranges(class.iter().map(|range| (range.start().into(), range.end().into())))
        }
        HirKind::Look(look) => boundary(*look),
        HirKind::Repetition(repeat) => {
            let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
            format!("(?:{}){{{},{most}}}{}", translate(&repeat.sub), repeat.min, if repeat.greedy { "" } else { "?" })
        }
        HirKind::Capture(group) => format!("({})", translate(&group.sub)),
        HirKind::Concat(parts) => parts.iter().map(translate).collect(),
        HirKind::Alternation(choices) => format!("(?:{})", choices.iter().map(translate).collect::<Vec<_>>().join("|")),
    }
}

fn escape(character: char) -> String {
    if character.is_alphanumeric() { character.into() } else { format!("\\u{{{:x}}}", u32::from(character)) }
}

fn ranges(ranges: impl Iterator<Item = (char, char)>) -> String {
    let mut class = String::from("[");
    for (first, last) in ranges {
        _ = write!(class, "{}-{}", escape(first), escape(last));
    }
    class + "]"
}

fn boundary(look: Look) -> String {
    let is_ascii = matches!(
        look,
        Look::WordAscii
            | Look::WordAsciiNegate
            | Look::WordStartAscii
            | Look::WordEndAscii
            | Look::WordStartHalfAscii
            | Look::WordEndHalfAscii
    );
    let word = if is_ascii { ASCII_WORD } else { WORD };
    let start = format!("(?<!{word})(?={word})");
    let end = format!("(?<={word})(?!{word})");
    match look {
        Look::Start | Look::StartLF | Look::StartCRLF => "^".into(),
        Look::End | Look::EndLF | Look::EndCRLF => "$".into(),
        Look::WordAscii | Look::WordUnicode => format!("(?:{start}|{end})"),
        Look::WordAsciiNegate | Look::WordUnicodeNegate => format!("(?!{start}|{end})"),
        Look::WordStartAscii | Look::WordStartUnicode => start,
        Look::WordEndAscii | Look::WordEndUnicode => end,
        Look::WordStartHalfAscii | Look::WordStartHalfUnicode => format!("(?<!{word})"),
        Look::WordEndHalfAscii | Look::WordEndHalfUnicode => format!("(?!{word})"),
    }
}
