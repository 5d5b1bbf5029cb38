//! Traces an exception back to the file and line that its author wrote.

mod fetch;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use self::fetch::Map;
use super::faults::Rules;
use super::page::Page;
use crate::model::failure::{Fault, Position};
use crate::model::page::ConsoleLine;
use crate::sys::text;

/// For all the scripts and maps of one exception.
const LIMIT: Duration = Duration::from_secs(5);
const DEEPEST_STACK: usize = 20;

/// Both protocols spell a stack alike. A syntax error has none, and only the place that it was `thrown_at`.
pub fn stack_of(trace: &Value, thrown_at: Option<&Value>) -> Vec<Position> {
    let calls = trace["callFrames"].as_array().into_iter().flatten();
    calls.chain(thrown_at).filter_map(|call| Position::deserialize(call).ok()).take(DEEPEST_STACK).collect()
}

/// Gives an exception its original place, if there is a map. A file below `root` is named from there.
pub async fn trace_back(page: &Page, fault: &mut Fault, root: &Path) {
    let as_logged = ConsoleLine::Fault(fault.clone());
    let Fault::Exception { original, stack, .. } = fault else { return };
    let rules = page.watch.state().rules.clone();
    *original = original_place(stack, &rules, root).await;
    if let Some(line) = page.watch.state().console.iter_mut().find(|line| **line == as_logged) {
        *line = ConsoleLine::Fault(fault.clone());
    }
}

/// A library mostly throws over what it was given, so its caller is named where there is one.
async fn original_place(stack: &[Position], rules: &Rules, root: &Path) -> Option<String> {
    let deadline = Instant::now() + LIMIT;
    let mut maps = HashMap::new();
    let mut in_a_library = None;
    for position in stack {
        if !maps.contains_key(&position.url) {
            let map = timeout_at(deadline, fetch::map_of(&position.url, rules)).await;
            maps.insert(&position.url, map.ok().flatten());
        }
        match maps[&position.url].as_ref().and_then(|map| look_up(map, position, root)) {
            Some(place) if is_a_library(&place) => in_a_library = in_a_library.or(Some(place)),
            Some(place) => return Some(place),
            None if is_a_library(&position.url) => {}
            // The app's own code has no map here, and its caller's line would mislead.
            None => break,
        }
    }
    in_a_library
}

fn is_a_library(place: &str) -> bool {
    place.contains("node_modules")
}

fn look_up(map: &Map, position: &Position, root: &Path) -> Option<String> {
    // For a line with no mappings, the lookup gives the last of an earlier line.
    let token = map.mappings.lookup_token(position.line, position.column)?;
    let source = token.get_source().filter(|_| token.get_dst_line() == position.line)?;
    let url = map.base.join(source).ok()?;
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let file = match Path::new(&*path).strip_prefix(root) {
        Ok(inside) => inside.to_str()?,
        Err(_) if url.scheme() == "file" => &path,
        Err(_) => path.trim_start_matches('/'),
    };
    Some(format!("{}:{}", text::excerpt(file, 300), u64::from(token.get_src_line()) + 1))
}
