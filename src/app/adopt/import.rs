//! Adds the features of another tool's list to the manifest. Prose becomes criteria, and ticks count for nothing.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::Value;

use super::{checklist, pattern, toml_string};
use crate::manifest::Feature;
use crate::model::template::spell;

const LONGEST_SLUG: usize = 40;

static COMMAND_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(cli|command[- ]line|subcommand|std(in|out|err)|exit (code|status))\b|`\S[^`]* --[a-z][^`]*`")
});

#[derive(Default)]
pub struct Item {
    pub id: Option<String>,
    pub title: String,
    /// None of them repeats the title.
    pub criteria: Vec<String>,
    pub category: Option<String>,
    pub priority: Option<u32>,
    pub needs: Vec<String>,
}

pub fn read(name: &str, text: &str) -> Result<Vec<Item>> {
    let is_json = name.to_lowercase().rsplit('.').next() == Some("json") || text.trim_start().starts_with('{');
    let mut items = if is_json { read_json(text)? } else { checklist::read(text) };
    for Item { title, criteria, .. } in &mut items {
        criteria.retain(|criterion| !repeats(criterion, title));
    }
    ensure!(!items.is_empty(), "it lists no feature; a Markdown checklist has lines such as `- [ ] Sign in`");
    Ok(items)
}

fn repeats(criterion: &str, title: &str) -> bool {
    criterion.trim_end_matches('.').eq_ignore_ascii_case(title.trim_end_matches('.'))
}

/// The first of `keys` that the object has, however it is spelt: `userStories` is `user_stories`.
fn field<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let has = |key: &&str| {
        object
            .as_object()?
            .iter()
            .find(|(name, value)| name.replace(['_', '-', ' '], "").eq_ignore_ascii_case(key) && !value.is_null())
    };
    keys.iter().find_map(has).map(|(_, value)| value)
}

fn texts(value: Option<&Value>) -> Vec<String> {
    match value {
        Some(Value::Array(items)) => items.iter().flat_map(|item| texts(Some(item))).collect(),
        Some(object @ Value::Object(_)) => texts(field(object, &["description", "text", "title", "name"])),
        Some(Value::Null) | None => vec![],
        Some(text) => {
            Some(spell(text).trim().replace("\r\n", "\n")).filter(|text| !text.is_empty()).into_iter().collect()
        }
    }
}

fn read_json(text: &str) -> Result<Vec<Item>> {
    // Lists are often pasted from a chat, with a fence, comments or a last comma.
    let text = text.trim().trim_start_matches("```").trim_start_matches("json").trim_end_matches("```");
    let data: Value = json5::from_str(text).context("it is not valid JSON")?;
    let list = field(&data, &["features", "userstories", "stories", "tasks", "items", "tests"]).unwrap_or(&data);
    let list =
        list.as_array().context("it holds no list of features: expected an array, `features` or `userStories`")?;
    let item = |(entry, number): (&Value, usize)| {
        let text = |keys: &[&str]| texts(field(entry, keys)).into_iter().next();
        let description =
            text(&["description"]).or_else(|| entry.is_string().then(|| texts(Some(entry)).pop()).flatten());
        let Some(title) = text(&["title", "name", "feature"]).or(description.clone()) else {
            bail!("entry {number} has no `title` or `description`")
        };
        let listed = ["acceptancecriteria", "criteria", "steps"].iter().flat_map(|key| texts(field(entry, &[key])));
        let criteria = description.into_iter().chain(listed).collect();
        let priority = text(&["priority"]).and_then(|it| {
            let word = ["critical", "high", "medium", "low"]
                .into_iter()
                .zip(0..)
                .find(|(word, _)| it.eq_ignore_ascii_case(word));
            it.trim_start_matches(['P', 'p']).trim_end_matches(".0").parse().ok().or(word.map(|(_, rank)| rank))
        });
        Ok(Item {
            id: text(&["id"]),
            needs: texts(field(entry, &["dependson", "dependencies", "needs"])),
            category: text(&["category", "type"]),
            title,
            criteria,
            priority,
        })
    };
    list.iter().zip(1..).map(item).collect()
}

/// Depends on the text alone, so that importing again finds the same features.
fn slug(text: &str, tells_apart: Option<&str>) -> String {
    let lower = text.to_lowercase();
    let whole =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let short: String = whole.chars().take(LONGEST_SLUG).collect();
    if short == whole && !whole.is_empty() && tells_apart.is_none() {
        return whole;
    }
    let words = short.rsplit_once('-').filter(|_| short != whole).map_or(&*short, |(words, _)| words);
    format!("{words}-{}", &blake3::hash(tells_apart.unwrap_or(text).as_bytes()).to_hex()[..4])
        .trim_start_matches('-')
        .to_owned()
}

/// A feature of the manifest, in an item's terms.
struct Known<'a> {
    id: &'a str,
    title: Option<&'a str>,
    criteria: Vec<String>,
}

impl<'a> Known<'a> {
    fn new(feature: &'a Feature) -> Self {
        let id = &*feature.id.name;
        // An item that is only a title was written as one criterion.
        let only = if let [only] = &feature.criteria[..] { Some(&**only) } else { None };
        let title = feature.title.as_deref().or(only.filter(|only| id.starts_with(&slug(only, None))));
        let mut criteria = feature.criteria.clone();
        criteria.retain(|criterion| title.is_none_or(|title| !repeats(criterion, title)));
        Self { id, title, criteria }
    }

    fn says_the_same_as(&self, item: &Item) -> bool {
        self.criteria == item.criteria && (!item.criteria.is_empty() || self.title == Some(&item.title))
    }

    fn overlaps(&self, item: &Item) -> bool {
        self.title == Some(&item.title)
            || self.criteria.iter().any(|it| *it == item.title || item.criteria.contains(it))
    }
}

/// The `[[feature]]` tables for the items that `existing` lacks, and how many they are.
pub fn additions(items: &[Item], existing: &[Feature], requires_browser: bool) -> (String, usize) {
    let existing: Vec<_> = existing.iter().map(Known::new).collect();
    let by_id: HashMap<_, _> = existing.iter().map(|feature| (feature.id.to_lowercase(), feature)).collect();
    let by_title: HashMap<_, _> = existing.iter().filter_map(|feature| Some((feature.title?, feature))).collect();
    let mut taken = by_id.keys().cloned().collect::<HashSet<_>>();
    let mut seen = HashSet::new();
    let mut titles = HashSet::new();
    let mut new = vec![];
    let mut ids = HashMap::new();
    let listed: HashSet<_> = items.iter().map(|item| (&*item.title, &item.criteria)).collect();
    for item in items {
        let whole = format!("{:?} {} {}", item.id, item.title, item.criteria.join("\n"));
        let given = item
            .id
            .as_ref()
            .filter(|id| id.len() <= 100 && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)));
        let usual = given.cloned().unwrap_or_else(|| slug(item.id.as_ref().unwrap_or(&item.title), None));
        let other = slug(&usual, Some(&whole));
        let is_first_of_its_title = titles.insert(&item.title);
        // Two lists may both number their entries from one.
        let is_it = |feature: &&Known| {
            item.id.is_none() && feature.title.is_none() || feature.overlaps(item) && is_first_of_its_title
        };
        // A feature that another item gives word for word is not this one, reworded.
        let is_free = |feature: &&Known| {
            feature.says_the_same_as(item)
                || !feature.title.is_some_and(|title| listed.contains(&(title, &feature.criteria)))
        };
        let known = (by_id.get(&other).copied())
            .or(by_id
                .get(&usual.to_lowercase())
                .copied()
                .filter(|feature| is_it(feature) && is_free(feature) || feature.says_the_same_as(item)))
            .or(by_title.get(&*item.title).copied().filter(|feature| is_first_of_its_title && is_free(feature)));
        let id = known.map_or_else(
            || if taken.insert(usual.to_lowercase()) { usual } else { other },
            |feature| feature.id.to_owned(),
        );
        ids.extend(item.id.as_ref().map(|given| (given, id.clone())));
        if seen.insert(whole) && known.is_none() {
            new.push((id, item));
        }
    }
    let tables = new.iter().map(|(id, item)| {
        let needs: Vec<_> = item.needs.iter().filter_map(|needed| ids.get(needed)).collect();
        table(id, item, &needs, requires_browser)
    });
    (tables.collect(), new.len())
}

fn table(id: &str, item: &Item, needs: &[&String], requires_browser: bool) -> String {
    let mut out = format!("\n[[feature]]\nid = {}\n", toml_string(id));
    // A title by itself would ask for nothing, and leave the feature held.
    let criteria = if item.criteria.is_empty() {
        std::slice::from_ref(&item.title)
    } else {
        _ = writeln!(out, "title = {}", toml_string(&item.title));
        &item.criteria
    };
    item.priority.iter().for_each(|priority| _ = writeln!(out, "priority = {priority}"));
    if !needs.is_empty() {
        _ = writeln!(out, "needs = [{}]", needs.iter().map(|id| toml_string(id)).collect::<Vec<_>>().join(", "));
    }
    if requires_browser && item.is_about_a_command() {
        out.push_str("require = \"any\" # it is about the command line\n");
    }
    let lines: String = criteria.iter().map(|it| ["  ", &toml_string(it), ",\n"].concat()).collect();
    _ = writeln!(out, "criteria = [\n{lines}]");
    out
}

impl Item {
    /// A criterion that only mentions a command, as "`npm test` passes" does, leaves a page to be proven.
    fn is_about_a_command(&self) -> bool {
        let is_named_so = self.category.iter().chain([&self.title]).any(|text| COMMAND_LINE.is_match(text));
        is_named_so || (!self.criteria.is_empty() && self.criteria.iter().all(|text| COMMAND_LINE.is_match(text)))
    }
}
