//! What a browser step points at.

use std::fmt;

use super::reader::Node;
use super::source::Named;
use super::template::Template;
use super::text::{Text, Wanted};

/// As written (`Text` and `Template`), or filled in (`Wanted` and `String`).
#[derive(Clone, Debug)]
pub enum Target<T = Text, S = Template> {
    /// What a person would read.
    Words(T),
    Query(Box<Query<T, S>>),
}

pub type Sought = Target<Wanted, String>;

#[derive(Clone, Debug)]
pub struct Query<T, S> {
    pub role: Option<S>,
    pub name: Option<T>,
    pub label: Option<T>,
    pub placeholder: Option<T>,
    pub text: Option<T>,
    pub testid: Option<S>,
    pub css: Option<S>,
    pub nth: Option<usize>,
    pub within: Option<Target<T, S>>,
}

impl<T, S> Default for Query<T, S> {
    fn default() -> Self {
        Self {
            role: None,
            name: None,
            label: None,
            placeholder: None,
            text: None,
            testid: None,
            css: None,
            nth: None,
            within: None,
        }
    }
}

const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog document emphasis feed figure form grid \
    gridcell group heading image img insertion link list listbox listitem log main mark marquee math menu menubar \
    menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio radiogroup region \
    row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript \
    switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem";

impl Target {
    pub fn read(node: Node) -> Option<Self> {
        if !node.is_table() || node.has("matches") || node.has("equals") {
            let words = Text::read(node)?;
            return if words.asks_for_nothing() {
                node.refuse("this target is empty", None)
            } else {
                Some(Self::Words(words))
            };
        }
        node.table(|table| {
            let query = Query {
                role: table.read("role", read_role),
                name: table.read("name", Text::read),
                label: table.read("label", Text::read),
                placeholder: table.read("placeholder", Text::read),
                text: table.read("text", Text::read),
                testid: table.read("testid", Node::filled_template),
                css: table.read("css", Node::filled_template),
                nth: table.read("nth", |nth| nth.number(1..=1_000_000)),
                within: table.read("in", Self::read),
            };
            if node.entries().iter().all(|entry| matches!(entry.key, "nth" | "in")) {
                let help = "give a `role`, `name`, `label`, `placeholder`, `text`, `testid` or `css`";
                return node.refuse("this target is empty, so it matches anything", Some(help));
            }
            Some(Self::Query(Box::new(query)))
        })
    }

    /// Whether every page has a match, as with `{ css = "body" }`.
    pub fn is_on_every_page(&self) -> bool {
        let Self::Query(query) = self else { return false };
        let names_the_page = |value: &Template| {
            (value.as_str().split(',')).any(|part| ["*", "html", "body", ":root", "document"].contains(&part.trim()))
        };
        self.texts().is_empty()
            && query.testid.is_none()
            && query.within.as_ref().is_none_or(Self::is_on_every_page)
            && query.css.iter().chain(&query.role).all(names_the_page)
    }

    pub fn texts(&self) -> Vec<&Text> {
        match self {
            Self::Words(text) => vec![text],
            Self::Query(query) => ([&query.name, &query.label, &query.placeholder, &query.text].into_iter().flatten())
                .chain(query.within.iter().flat_map(Self::texts))
                .collect(),
        }
    }

    pub fn fill<E>(
        &self,
        wanted: &impl Fn(&Text) -> Result<Wanted, E>,
        string: &impl Fn(&Template) -> Result<String, E>,
    ) -> Result<Sought, E> {
        let query = match self {
            Self::Words(text) => return wanted(text).map(Target::Words),
            Self::Query(query) => query,
        };
        let optional_text = |text: &Option<Text>| text.as_ref().map(wanted).transpose();
        let optional_string = |text: &Option<Template>| text.as_ref().map(string).transpose();
        Ok(Target::Query(Box::new(Query {
            role: optional_string(&query.role)?,
            name: optional_text(&query.name)?,
            label: optional_text(&query.label)?,
            placeholder: optional_text(&query.placeholder)?,
            text: optional_text(&query.text)?,
            testid: optional_string(&query.testid)?,
            css: optional_string(&query.css)?,
            nth: query.nth,
            within: query.within.as_ref().map(|within| within.fill(wanted, string)).transpose()?,
        })))
    }
}

fn read_role(node: Node) -> Option<Template> {
    let role = node.filled_template()?;
    if let Some(name) = role.constant().filter(|name| !ROLES.split_whitespace().any(|known| known == name)) {
        node.problems.unknown("role", &Named { name, span: node.span() }, ROLES.split_whitespace());
    }
    Some(role)
}

impl fmt::Display for Sought {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let query = match self {
            Self::Words(words) => return words.fmt(f),
            Self::Query(query) => query,
        };
        let string = |value: &Option<String>| value.as_deref().map(crate::text::quote);
        let text = |value: &Option<Wanted>| value.as_ref().map(Wanted::to_string);
        let fields = [
            ("role", string(&query.role)),
            ("name", text(&query.name)),
            ("label", text(&query.label)),
            ("placeholder", text(&query.placeholder)),
            ("text", text(&query.text)),
            ("testid", string(&query.testid)),
            ("css", string(&query.css)),
            ("nth", query.nth.map(|nth| nth.to_string())),
            ("in", query.within.as_ref().map(Self::to_string)),
        ];
        let given: Vec<_> = fields.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect();
        write!(f, "{{ {} }}", given.join(", "))
    }
}
