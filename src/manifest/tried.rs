//! Steps as someone types them, and their way into a manifest's text.

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use super::source::Source;
use super::{edit, parse_step};

/// The keys of a feature that say nothing of how its steps are taken.
const NOT_FOR_TRYING: [&str; 5] = ["id", "steps", "cleanup", "criteria", "needs"];

/// The step in its braces, which may have been left out. `name` is for errors.
pub fn read(name: &str, typed: &str) -> Result<String> {
    let source = Source::decode(name, in_braces(typed).as_bytes())?;
    // A shell takes away the quotes that it is not told to keep.
    let may_have_lost_quotes = source.text.parse::<Value>().is_err() && !typed.contains(['"', '\'']);
    let help =
        if may_have_lost_quotes { "\nhelp: put each whole step in single quotes: 'click = \"Sign in\"'" } else { "" };
    parse_step(&source).map_err(|error| anyhow!("{error}{help}"))?;
    Ok(source.text)
}

pub fn in_braces(typed: &str) -> String {
    let typed = typed.trim().trim_end_matches(',').trim_end();
    if typed.starts_with('{') { typed.to_owned() } else { format!("{{ {typed} }}") }
}

/// A `proves` means something only in its own feature.
pub fn without_claim(step: &str) -> String {
    let Ok(Value::InlineTable(mut keys)) = step.parse() else { return step.to_owned() };
    if keys.remove("proves").is_some() {
        keys.fmt();
    }
    keys.to_string()
}

/// The feature's steps as they are written, with flows as calls.
pub fn steps_of(manifest: &str, id: &str) -> Result<Vec<String>> {
    let mut document = manifest.parse()?;
    Ok(feature(&mut document, id).and_then(|feature| feature.get("steps")).map(written).unwrap_or_default())
}

/// The manifest with one more feature, which has these `steps` and takes them as the feature `like` would.
pub fn with_feature(manifest: &str, id: &str, like: Option<&str>, steps: &[String]) -> Result<String> {
    let mut table = Table::new();
    table["id"] = id.into();
    if let Some(like) = like
        && let Some(like) = feature(&mut manifest.parse()?, like)
    {
        for (key, item) in like.iter().filter(|(key, _)| !NOT_FOR_TRYING.contains(key)) {
            table[key] = item.clone().into_value().unwrap_or(Value::from("")).decorated(" ", "").into();
        }
    }
    let lines: String = steps.iter().flat_map(|step| ["  ", step, ",\n"]).collect();
    let steps = if lines.is_empty() { lines } else { format!("steps = [\n{lines}]\n") };
    edit::add_features(manifest, &format!("\n[[feature]]\n{table}{steps}"))
}

/// The manifest in which the feature has these `steps`. Those that it already begins with stay as they are written.
pub fn with_steps(manifest: &str, id: &str, steps: &[String]) -> Result<String> {
    let mut document = manifest.parse()?;
    let feature = feature(&mut document, id).with_context(|| format!("there is no feature `{id}`"))?;
    let old = feature.entry("steps").or_insert(Array::new().into());
    let shared = written(old).iter().zip(steps).take_while(|(old, new)| old == new).count();
    let new = steps[shared..].iter().map(|step| Ok(step.parse::<Value>()?)).collect::<Result<Vec<_>>>()?;
    match old {
        Item::ArrayOfTables(tables) => {
            let comments: String = tables.iter().skip(shared).flat_map(comments_of).collect();
            let kept = tables.iter().take(shared).cloned();
            let added = new.iter().filter_map(Value::as_inline_table).cloned().map(InlineTable::into_table);
            *tables = kept.chain(added).collect();
            let heir = shared.min(tables.len().saturating_sub(1));
            if let Some(decor) = tables.get_mut(heir).map(Table::decor_mut).filter(|_| !comments.is_empty()) {
                let own = decor.prefix().and_then(RawString::as_str).unwrap_or("\n");
                decor.set_prefix(format!("{own}{comments}"));
            }
        }
        Item::Value(Value::Array(list)) => replace_from(list, shared, new),
        _ => anyhow::bail!("the `steps` of `{id}` are not a list"),
    }
    Ok(document.to_string())
}

/// The comments among the steps that go stand ahead of those that come.
fn replace_from(list: &mut Array, first: usize, new: Vec<Value>) {
    let around =
        |step: &Value| [step.decor().prefix(), step.decor().suffix()].map(|it| it.cloned().unwrap_or_default());
    let gaps: Vec<_> = list.iter().skip(first).flat_map(around).chain([list.trailing().clone()]).collect();
    let lines = gaps.iter().filter_map(|gap| gap.as_str()).flat_map(|gap| gap.lines().enumerate());
    let mut comments = String::new();
    for (number, comment) in lines.filter(|(_, line)| line.contains('#')) {
        let stays_on_its_line = number == 0 && comments.is_empty();
        comments += if stays_on_its_line { " " } else { "\n  " };
        comments += comment.trim();
    }
    while list.len() > first {
        list.remove(first);
    }
    for step in new {
        list.push_formatted(step.decorated(std::mem::take(&mut comments) + "\n  ", ""));
    }
    list.set_trailing(comments + "\n");
    list.set_trailing_comma(true);
}

/// Each as a line.
fn comments_of(step: &Table) -> Vec<String> {
    let around_keys = step
        .get_values()
        .into_iter()
        .flat_map(|(keys, value)| keys.into_iter().map(|key| key.leaf_decor().clone()).chain([value.decor().clone()]));
    let decors: Vec<_> = std::iter::once(step.decor().clone()).chain(around_keys).collect();
    let gaps = decors.iter().flat_map(|decor| [decor.prefix(), decor.suffix()]).flatten();
    let lines = gaps.filter_map(RawString::as_str).flat_map(str::lines);
    lines.filter(|line| line.contains('#')).map(|line| format!("{}\n", line.trim())).collect()
}

fn written(steps: &Item) -> Vec<String> {
    let steps = steps.clone().into_value().ok();
    let steps = steps.iter().filter_map(Value::as_array).flatten();
    steps.map(|step| step.clone().decorated("", "").to_string()).collect()
}

fn feature<'a>(document: &'a mut DocumentMut, id: &str) -> Option<&'a mut dyn TableLike> {
    let mut all: Vec<&mut dyn TableLike> = match document.get_mut("feature")? {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
        Item::Value(Value::Array(list)) => {
            list.iter_mut().filter_map(|it| Some(it.as_inline_table_mut()? as _)).collect()
        }
        only => only.as_table_like_mut().into_iter().collect(),
    };
    all.retain(|feature| feature.get("id").and_then(Item::as_str) == Some(id));
    all.pop()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn braces_and_a_last_comma_are_optional_and_one_argument_is_one_step() {
        for typed in ["click = 'Add'", " { click = 'Add' },\r\n", "{ click = 'Add' }", "click = 'Add',"] {
            assert_eq!(read("step", typed).unwrap(), "{ click = 'Add' }");
        }
        for typed in ["", "{ click = 'A' }, { click = 'B' }", "click = 'A' }]\n[check.x]\nrun = ['a', { b = 1"] {
            assert!(read("step", typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn steps_are_replaced_however_they_are_written_and_comments_stay() {
        let steps = ["{ a = 1 }".to_owned(), "{ c = 3 }".to_owned()];
        for (before, after) in [
            (
                "[[feature]] # x\nid = 'it'\n\n# y\n[z]\n",
                "[[feature]] # x\nid = 'it'\nsteps = [\n  { a = 1 },\n  { c = 3 },\n]\n\n# y\n[z]\n",
            ),
            (
                "[feature]\nid = 'it'\nsteps = [\n  # one\n  { a = 1 }, # two\n  { b = 2 }, # three\n] # four\n",
                "[feature]\nid = 'it'\nsteps = [\n  # one\n  { a = 1 }, # two\n  # three\n  { c = 3 },\n] # four\n",
            ),
            (
                "feature = [{ id = 'it', steps = [{ b = 2 }] }]\n",
                "feature = [{ id = 'it', steps = [\n  { a = 1 },\n  { c = 3 },\n] }]\n",
            ),
            (
                "[[feature]]\nid = 'it'\n# one\n[[feature.steps]]\na = 1\n# two\n[[feature.steps]]\n# three\nb = 2 # four\n",
                "[[feature]]\nid = 'it'\n# one\n[[feature.steps]]\na = 1\n\n# two\n# three\n# four\n[[feature.steps]]\nc = 3\n",
            ),
        ] {
            assert_eq!(with_steps(before, "it", &steps).unwrap(), after);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_kept_reads_back_word_for_word(texts in prop::collection::vec("\\PC{0,12}|[\"'\\\\#,\\]}\n]{1,6}", 1..5)) {
            let steps: Vec<_> = texts.iter().map(|text| format!("{{ see = {} }}", Value::from(text))).collect();
            let manifest = with_feature("", "it", None, &steps[..1]).unwrap();
            let manifest = with_steps(&manifest, "it", &steps).unwrap();
            prop_assert_eq!(steps_of(&manifest, "it").unwrap(), steps);
        }
    }
}
