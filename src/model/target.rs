//! What a browser step points at.

use serde::{Deserialize, Serialize};

use super::template::Template;
use super::text::{Text, Wanted};

/// As written (`Text` and `Template`), or filled in (`Wanted` and `String`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target<T = Text, S = Template> {
    /// What a person would read.
    Words(T),
    Query(Box<Query<T, S>>),
}

pub type Sought = Target<Wanted, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query<T, S> {
    pub role: Option<S>,
    pub name: Option<T>,
    pub label: Option<T>,
    pub placeholder: Option<T>,
    pub text: Option<T>,
    pub testid: Option<S>,
    pub css: Option<S>,
    /// From 1, or from the end if it is negative.
    pub nth: Option<isize>,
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

impl<T, S> Target<T, S> {
    /// Its `in`.
    pub fn scope(&self) -> Option<&Self> {
        match self {
            Self::Words(_) => None,
            Self::Query(query) => query.within.as_ref(),
        }
    }
}

impl Target {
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
