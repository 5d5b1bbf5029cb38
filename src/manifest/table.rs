//! Reading a table key by key.
//!
//! Asking for a key defines it. So the function that reads a table is its only definition: what it asks for are the
//! keys that are allowed, that the schema lists, and that the contract looks up. Such a function asks for all of its
//! keys before it gives up on any.

use std::cell::RefCell;

use serde_json::Value;

use super::reader::{self, Node};
use crate::model::span::Named;

/// A kind of value: how it is read, and its JSON Schema.
pub struct Shape<T> {
    pub read: fn(Node) -> Option<T>,
    pub schema: fn() -> Value,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub name: &'static str,
    pub about: Option<&'static str>,
    pub is_required: bool,
    pub holds: Holds,
    pub schema: fn() -> Value,
    pub edit: Edit,
}

/// How many values of its shape a key holds.
#[derive(Clone, Copy)]
pub enum Holds {
    One,
    /// A lone value is a list of one.
    List,
    /// Of tables. A lone one is taken too, but no editor should offer that.
    Tables,
    /// Under names that the user chooses.
    Map,
}

/// What may be done to this key of an agreed step, without a person.
#[derive(Clone, Copy)]
pub enum Edit {
    Nothing,
    /// It says where to act, and may follow the page when that is rebuilt.
    Aim,
    /// It names things on the page, and may name as many others.
    Rename,
    Add,
    /// It may be added if its value, and the keys of the agreed step, pass this test.
    AddIf(fn(&Value, &Value) -> bool),
    /// It may be added, and its list may grow.
    AddItems,
    /// It may be added, and its table may grow.
    AddEntries,
}

pub struct Table<'a> {
    pub node: Node<'a>,
    entries: Vec<Node<'a>>,
    asked: RefCell<Vec<Definition>>,
}

/// A key that is about to be read.
#[derive(Clone, Copy)]
pub struct Key<'t, 'a> {
    table: &'t Table<'a>,
    definition: Definition,
    must_be_filled: bool,
}

/// The keys that `read` asks for.
pub fn definitions<T>(read: impl FnOnce(&Table) -> T) -> Vec<Definition> {
    reader::with_empty_table(|node| {
        let table = Table::new(node);
        read(&table);
        table.asked.into_inner()
    })
}

impl<'a> Table<'a> {
    pub(super) fn new(node: Node<'a>) -> Self {
        Self { node, entries: node.entries(), asked: RefCell::default() }
    }

    pub fn key(&self, name: &'static str) -> Key<'_, 'a> {
        let definition = Definition {
            name,
            about: None,
            is_required: false,
            holds: Holds::One,
            schema: Value::default,
            edit: Edit::Nothing,
        };
        Key { table: self, definition, must_be_filled: false }
    }

    /// Looks at a key without defining it.
    pub fn peek(&self, name: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|entry| entry.key == name).copied()
    }

    /// Reports a mistake in the value of this key.
    pub fn refuse<T>(&self, name: &str, message: impl Into<String>, help: Option<&str>) -> Option<T> {
        self.peek(name).unwrap_or(self.node).refuse(message, help)
    }

    /// For a key that deserves a better answer than "unknown".
    pub fn forbid(&self, name: &'static str, why: &str, help: &str) {
        if let Some(entry) = self.peek(name) {
            self.asked.borrow_mut().push(self.key(name).definition);
            entry.problems.add(&entry.key_name().span, format!("`{name}` is not allowed: {why}"), Some(help.into()));
        }
    }

    /// Every `{{variable}}` under these keys.
    pub fn variables(&self, names: &[&str]) -> Vec<Named> {
        self.entries.iter().filter(|entry| names.contains(&entry.key)).flat_map(|entry| entry.variables()).collect()
    }

    pub(super) fn refuse_unknown_keys(&self) {
        let asked = self.asked.borrow();
        let known = || asked.iter().map(|definition| definition.name);
        for entry in self.entries.iter().filter(|entry| known().all(|name| name != entry.key)) {
            self.node.problems.unknown("key", &entry.key_name(), known());
        }
    }
}

impl<'a> Key<'_, 'a> {
    /// What an editor shows.
    pub fn about(mut self, about: &'static str) -> Self {
        self.definition.about = Some(about);
        self
    }

    pub fn may(mut self, edit: Edit) -> Self {
        self.definition.edit = edit;
        self
    }

    pub fn required(mut self) -> Self {
        self.definition.is_required = true;
        self
    }

    /// For an expectation, which must not be an empty list or table.
    pub fn filled(mut self) -> Self {
        self.must_be_filled = true;
        self
    }

    pub fn one<T>(self, shape: &Shape<T>) -> Option<T> {
        self.ask(Holds::One, shape.schema).and_then(shape.read)
    }

    pub fn list<T>(self, shape: &Shape<T>) -> Vec<T> {
        self.items(Holds::List, shape)
    }

    pub fn tables<T>(self, shape: &Shape<T>) -> Vec<T> {
        self.items(Holds::Tables, shape)
    }

    pub fn map<T>(self, shape: &Shape<T>) -> Vec<T> {
        let entries = self.ask(Holds::Map, shape.schema).map(Node::entries);
        entries.into_iter().flatten().filter_map(shape.read).collect()
    }

    fn items<T>(self, holds: Holds, shape: &Shape<T>) -> Vec<T> {
        self.ask(holds, shape.schema).map(Node::items).into_iter().flatten().filter_map(shape.read).collect()
    }

    fn ask(self, holds: Holds, schema: fn() -> Value) -> Option<Node<'a>> {
        let Definition { name, is_required, .. } = self.definition;
        self.table.asked.borrow_mut().push(Definition { holds, schema, ..self.definition });
        match self.table.peek(name) {
            None if is_required => self.table.node.refuse(format!("`{name}` is missing"), None),
            Some(node) if self.must_be_filled && node.is_empty() => {
                node.refuse(format!("`{name}` is empty, so it matches anything"), None)
            }
            Some(node) if is_required && matches!(holds, Holds::List | Holds::Tables) && node.items().is_empty() => {
                node.refuse(format!("`{name}` is empty"), None)
            }
            node => node,
        }
    }
}
