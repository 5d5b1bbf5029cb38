//! The `[[feature]]` and `[flow.NAME]` tables.

use std::collections::BTreeSet;

use super::reader::Node;
use super::settings::{Requirement, read_require};
use super::shapes::{self, FLAG, NAME, STRING, TEXT};
use super::table::{Shape, Table};
use super::verbs::{ENTRY, Entry};
use super::{read_table_name, schema};
use crate::model::challenge::Waiver;
use crate::model::command_step::Place;
use crate::model::span::Named;
use crate::model::surroundings::Device;
use crate::model::text::Text;

pub const FLOW: Shape<Flow> = Shape {
    read: |node| read_table_name(node).and_then(|_| node.table(|table| Some(Flow::read(table)))),
    schema: || schema::of_table(Flow::read),
};

pub const FEATURE: Shape<Feature> =
    Shape { read: |node| node.table(Feature::read), schema: || schema::of_table(Feature::read) };

const ID: Shape<Named> = Shape { read: read_id, schema: schema::string };

const TAG: Shape<String> = Shape { read: read_tag, schema: schema::string };

const TITLE: Shape<String> = Shape { read: |node| node.str().map(str::to_owned), schema: schema::string };

const WAIVER: Shape<Waiver> = Shape { read: |node| node.choice(&waivers()), schema: || schema::choice(&waivers()) };

pub struct Flow {
    pub name: Named,
    pub steps: Vec<Entry>,
    pub once: bool,
}

pub struct Feature {
    pub id: Named,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub criteria: Vec<String>,
    pub steps: Vec<Entry>,
    pub cleanup: Vec<Entry>,
    pub service: Option<Named>,
    pub needs: Vec<Named>,
    pub priority: Option<u32>,
    pub place: Place,
    pub device: Device,
    pub approval: Option<String>,
    pub allow: Vec<String>,
    pub never: Vec<Text>,
    pub require: Option<BTreeSet<Requirement>>,
    pub waive: BTreeSet<Waiver>,
    /// Those in `dir`, `env` and `never`.
    pub variables: Vec<Named>,
}

impl Flow {
    fn read(table: &Table) -> Self {
        Self {
            name: table.node.key_name(),
            steps: table.key("steps").required().tables(&ENTRY),
            once: table
                .key("once")
                .about("Walk it once in a run, and start later paths from what it left")
                .one(&FLAG)
                .unwrap_or(false),
        }
    }
}

impl Feature {
    fn read(table: &Table) -> Option<Self> {
        for name in ["passes", "done", "status", "evidence"] {
            let help = "remove it: a feature is done when its `steps` have been walked against this code";
            table.forbid(name, "completion is not declared", help);
        }
        let id = table.key("id").required().one(&ID);
        Some(Self {
            title: table.key("title").one(&TITLE),
            tags: table.key("tags").about("Names by which `--tag` selects it").list(&TAG),
            criteria: table.key("criteria").about("What is wanted, in prose").list(&STRING),
            steps: table.key("steps").tables(&ENTRY),
            cleanup: table.key("cleanup").about("Steps that always run").tables(&ENTRY),
            service: table.key("service").one(&NAME),
            needs: table.key("needs").about("Features to walk first").list(&NAME),
            priority: table.key("priority").about("1 comes first").one(&shapes::number::<_, 0, 0xffff_ffff>()),
            place: shapes::read_place(table),
            device: Device::read(table),
            approval: table.key("approval").about("Why a person must allow each walk").one(&STRING),
            allow: table.key("allow").about("Page faults to tolerate, as substrings").list(&STRING),
            never: table.key("never").about("Texts that must not show at any moment").list(&TEXT),
            require: read_require(table),
            waive: table.key("waive").about("Rules that this path is excused from").list(&WAIVER).into_iter().collect(),
            variables: table.variables(&["dir", "env", "never"]),
            id: id?,
        })
    }
}

fn read_id(node: Node) -> Option<Named> {
    let id = node.named()?;
    if id.name.len() > 200 || id.name.contains(char::is_control) {
        return node.refuse("an `id` is one line of at most 200 bytes", None);
    }
    Some(id)
}

fn read_tag(node: Node) -> Option<String> {
    let tag = node.string()?;
    if tag.contains(',') {
        node.refuse("a tag has no comma", Some(r#"write a list, as ["a", "b"]"#))
    } else {
        Some(tag)
    }
}

fn waivers() -> [(&'static str, Waiver); 4] {
    Waiver::ALL.map(|kind| (kind.name(), kind))
}
