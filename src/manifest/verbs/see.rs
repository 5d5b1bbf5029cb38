//! The keys of `see`.

use super::http::read_absent;
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, FLAG, TEMPLATE, TEXT, VARIABLE, WHOLE_TEXT};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::manifest::target::TARGET;
use crate::model::browser_step::{Assertion, See, Traits};
use crate::model::page::ElementState;
use crate::model::text::Text;

const ATTRIBUTE: Shape<(String, Option<Text>)> = Shape {
    read: read_attribute,
    schema: || schema::any_of([schema::reference("text"), schema::of_table(read_absent)]),
};

const STYLE: Shape<(String, Text)> = Shape { read: read_style, schema: TEXT.schema };

pub fn read_see(own: Key, table: &Table) -> Option<Assertion> {
    let unless_none = Edit::AddIf(|count, _| count != 0);
    // Beside an agreed `save`, it would save something else.
    let unless_saving = Edit::AddIf(|_, agreed| agreed.get("save").is_none());
    let target = own.one(&TARGET);
    let count = table.key("count").may(unless_none).one(&shapes::number::<_, 0, 1_000_000>());
    let text = table.key("text").may(Edit::Add).one(&TEXT);
    let texts = table.key("texts").about("Of all matches, in order").may(Edit::Add).filled().list(&TEXT);
    let value = table.key("value").may(Edit::Add).one(&WHOLE_TEXT);
    let checked = table.key("checked").may(Edit::Add).one(&FLAG);
    let enabled = table.key("enabled").may(Edit::Add).one(&FLAG);
    let traits = read_traits(table);
    let save = table.key("save").about("A variable for its text").may(Edit::Add).one(&VARIABLE);
    let attribute =
        table.key("attribute").about("What to `save` in place of its text").may(unless_saving).one(&TEMPLATE);

    let listed = table.peek("texts").map(|texts| texts.items().len());
    if count.zip(listed).is_some_and(|(count, listed)| count != listed) {
        return table.refuse("count", "`texts` has another number of matches", Some("leave `count` out"));
    }
    let count = count.or(listed);
    let see = See { target: target?, count, text, value, checked, enabled, traits, texts, save, attribute };
    if see.needs_single_match() && count.is_some_and(|count| count != 1) {
        let help = "add `nth` to the target, or check `count` and `texts` in a step of their own";
        return table.node.refuse("`text`, `value`, `checked`, `save` and their like need a single match", Some(help));
    }
    if see.attribute.is_some() && !table.node.has("save") {
        let help = "`attributes = { name = \"value\" }` checks one";
        return table.node.refuse("`attribute` says what to `save`, and `save` is missing", Some(help));
    }
    if see.holds_anywhere() && see.traits.is_empty() && see.save.is_none() {
        let help = "name something that the feature shows";
        return table.refuse("see", "this target matches anything: every page has it", Some(help));
    }
    Some(Assertion::See(Box::new(see)))
}

fn read_traits(table: &Table) -> Traits {
    let attributes = table.key("attributes").about("Whole values, or `{ absent = true }`");
    let classes = table.key("class").about("Classes that it has, among others");
    let styles = table.key("style").about("Computed values of CSS properties");
    let read_state = |state: ElementState| Some((state, table.key(state.name()).may(Edit::Add).one(&FLAG)?));
    Traits {
        attributes: attributes.may(Edit::AddEntries).filled().map(&ATTRIBUTE),
        classes: classes.may(Edit::AddItems).filled().list(&TEXT),
        styles: styles.may(Edit::AddEntries).filled().map(&STYLE),
        states: ElementState::ALL.into_iter().filter_map(read_state).collect(),
    }
}

fn read_attribute(entry: Node) -> Option<(String, Option<Text>)> {
    let name = read_name(entry)?;
    let value =
        if entry.has("absent") { entry.table(read_absent).map(|()| None) } else { (WHOLE_TEXT.read)(entry).map(Some) };
    Some((name, value?))
}

fn read_style(entry: Node) -> Option<(String, Text)> {
    Some((read_name(entry)?, (WHOLE_TEXT.read)(entry)?))
}

/// One that no element can have would always be absent.
fn read_name(entry: Node) -> Option<String> {
    if entry.key.is_empty() || entry.key.contains([' ', '=', '{']) {
        entry.problems.add(&entry.key_name().span, format!("`{}` is not a name", entry.key), None);
        return None;
    }
    Some(entry.key.to_owned())
}
