//! Reads a target.

use serde_json::Value;

use super::reader::Node;
use super::schema;
use super::shapes::{self, TEMPLATE, TEXT};
use super::table::{Shape, Table};
use crate::model::span::Named;
use crate::model::target::{Query, Target};
use crate::model::template::Template;

pub const TARGET: Shape<Target> = Shape { read, schema: || schema::reference("target") };

const ROLE: Shape<Template> = Shape { read: read_role, schema: schema::string };

const NTH: Shape<isize> = Shape { read: read_nth, schema: PLACE.schema };
const PLACE: Shape<isize> = shapes::number::<_, -1_000_000, 1_000_000>();

const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog document emphasis feed figure form grid \
    gridcell group heading image img insertion link list listbox listitem log main mark marquee math menu menubar \
    menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio radiogroup region \
    row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript \
    switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem";

fn read(node: Node) -> Option<Target> {
    if node.is_table() && !node.has("matches") && !node.has("equals") {
        return node.table(read_query);
    }
    let words = shapes::read_text(node)?;
    if words.asks_for_nothing() { node.refuse("this target is empty", None) } else { Some(Target::Words(words)) }
}

pub fn schema() -> Value {
    schema::any_of([schema::reference("text"), schema::of_table(read_query)])
}

fn read_query(table: &Table) -> Option<Target> {
    let query = Query {
        role: table.key("role").about("The ARIA role").one(&ROLE),
        name: table.key("name").about("The whole accessible name").one(&TEXT),
        label: table.key("label").one(&TEXT),
        placeholder: table.key("placeholder").one(&TEXT),
        text: table.key("text").about("Part of the element's text").one(&TEXT),
        testid: table.key("testid").one(&TEMPLATE),
        css: table.key("css").one(&TEMPLATE),
        nth: table.key("nth").about("One of the matches, from 1; the last is -1").one(&NTH),
        within: table.key("in").about("Another target to search within").one(&TARGET),
    };
    if table.node.entries().iter().all(|entry| matches!(entry.key, "nth" | "in")) {
        let help = "give a `role`, `name`, `label`, `placeholder`, `text`, `testid` or `css`";
        return table.node.refuse("this target is empty, so it matches anything", Some(help));
    }
    Some(Target::Query(Box::new(query)))
}

fn read_nth(node: Node) -> Option<isize> {
    match (PLACE.read)(node)? {
        0 => node.refuse("`nth` counts from 1", Some("the first match is 1, and the last is -1")),
        nth => Some(nth),
    }
}

fn read_role(node: Node) -> Option<Template> {
    let role = node.filled_template()?;
    if let Some(name) = role.constant().filter(|name| !ROLES.split_whitespace().any(|known| known == name)) {
        node.problems.unknown("role", &Named { name, span: node.span() }, ROLES.split_whitespace());
    }
    Some(role)
}
