//! Makes users' text fit to show: secrets masked, control codes removed, length bounded.

use std::time::Duration;

use crate::sys::{secrets, words};

/// Masks first, so that cutting the text afterwards cannot leave half a secret.
pub fn clean(text: &str) -> String {
    let plain = anstream::adapter::strip_str(&secrets::mask(text)).to_string();
    let printable = |c: &char| matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'));
    secrets::mask(&plain.chars().filter(printable).collect::<String>())
}

/// A body can be megabytes long, and a step that polls describes it many times.
fn clean_start(text: &str) -> String {
    let masked = secrets::mask(text);
    clean(&masked[..masked.floor_char_boundary(64 << 10)])
}

/// At most `limit` characters of the cleaned text, on one line.
pub fn excerpt(text: &str, limit: usize) -> String {
    cut(&words::fold(&clean_start(text)), limit)
}

/// As much of the cleaned text as `quote` shows.
pub fn start_of(text: &str) -> String {
    cut(&clean_start(text), 300)
}

/// An excerpt in quotes, with line breaks spelt out, for "expected" and "seen".
pub fn quote(text: &str) -> String {
    serde_json::Value::from(start_of(text)).to_string()
}

/// The last `count` lines that are not blank.
pub fn last_lines(text: &str, count: usize) -> Vec<String> {
    // A progress bar rewrites its line, and only the last version was left on screen.
    let shown = text.lines().rev().map(|line| line.trim_end().rsplit('\r').next().unwrap_or_default());
    let mut lines: Vec<_> =
        shown.map(|line| cut(&clean(line), 200)).filter(|line| !line.trim().is_empty()).take(count).collect();
    lines.reverse();
    lines
}

pub fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// A limit, as the manifest would spell it.
pub fn limit(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}

/// A measured time.
pub fn elapsed(duration: Duration) -> String {
    match duration.as_millis() {
        millis @ ..1000 => format!("{millis}ms"),
        _ => format!("{:.1}s", duration.as_secs_f64()),
    }
}

/// "did you mean …?", if one of the `known` names is close.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let name = name.to_lowercase();
    let near = name.chars().count().div_ceil(3).min(4);
    let (distance, best) = known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 8 && candidate.len() < 200)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= near).then(|| format!("did you mean `{best}`?"))
}
