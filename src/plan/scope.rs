//! Decides what each `{{variable}}` refers to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;

use crate::manifest::Service;
use crate::manifest::source::Problems;
use crate::model::span::Named;
use crate::model::template;

#[derive(Clone, Debug)]
pub enum Origin {
    Unique,
    Tmp,
    /// So many days from today.
    Day(i32),
    /// The port of the service whose command this is.
    OwnPort,
    Service(usize, ServiceField),
    Env(String),
    /// The value from the nth step that saves this name, so that a later save cannot change an argument.
    Saved(String, usize),
    /// An argument of a flow.
    Given(Arc<Given>),
}

#[derive(Clone, Copy, Debug)]
pub enum ServiceField {
    Url,
    Port,
    Tmp,
    /// By its place in the service's `ports`.
    NamedPort(usize),
}

const SERVICE_FIELDS: [(&str, ServiceField); 3] =
    [("url", ServiceField::Url), ("port", ServiceField::Port), ("tmp", ServiceField::Tmp)];

#[derive(Debug)]
pub struct Given {
    pub value: Value,
    pub bindings: Bindings,
    /// Its size with the arguments inside it written out.
    pub size: usize,
}

/// The variables of one step, check or service, sorted by name.
#[derive(Clone, Debug, Default)]
pub struct Bindings(Vec<(String, Origin)>);

impl Bindings {
    pub fn get(&self, name: &str) -> Option<&Origin> {
        self.0.binary_search_by(|(bound, _)| bound.as_str().cmp(name)).ok().map(|index| &self.0[index].1)
    }

    /// Everything that these variables are made from, looking through arguments.
    pub fn origins(&self) -> Vec<&Origin> {
        let sources = self.0.iter().map(|(_, origin)| origin);
        sources
            .flat_map(|origin| if let Origin::Given(given) = origin { given.bindings.origins() } else { vec![origin] })
            .collect()
    }

    pub fn services(&self) -> impl Iterator<Item = usize> {
        self.origins()
            .into_iter()
            .filter_map(|origin| if let Origin::Service(service, _) = origin { Some(*service) } else { None })
    }

    pub fn env_names(&self) -> BTreeSet<&str> {
        self.origins()
            .into_iter()
            .filter_map(|origin| if let Origin::Env(name) = origin { Some(&**name) } else { None })
            .collect()
    }

    pub fn has_arguments(&self) -> bool {
        self.0.iter().any(|(_, origin)| matches!(origin, Origin::Given(_)))
    }

    /// A variable's value, given the values of everything but arguments.
    pub fn value<E>(&self, name: &str, of: &impl Fn(&str, &Origin) -> Result<Value, E>) -> Result<Value, E> {
        match self.get(name) {
            Some(Origin::Given(given)) => template::fill_data(&given.value, &|name| given.bindings.value(name, of)),
            Some(origin) => of(name, origin),
            None => Ok(format!("{{{{{name}}}}}").into()),
        }
    }
}

/// The manifest's services, in order, and the variables that each has.
pub struct ServiceNames {
    names: Vec<String>,
    variables: HashMap<String, Origin>,
}

impl ServiceNames {
    pub fn of<'a>(services: impl IntoIterator<Item = &'a Service>) -> Self {
        let mut all = Self { names: vec![], variables: HashMap::new() };
        for (index, Service { name, ports, .. }) in services.into_iter().enumerate() {
            let usual = SERVICE_FIELDS.map(|(key, field)| (key.to_owned(), field));
            let named =
                ports.iter().zip(0..).map(|(key, port)| (format!("ports.{key}"), ServiceField::NamedPort(port)));
            for (key, field) in usual.into_iter().chain(named) {
                all.variables.insert(format!("{}.{key}", name.name), Origin::Service(index, field));
            }
            all.names.push(name.name.clone());
        }
        all
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }
}

/// The names that mean something at one point of the manifest.
#[derive(Clone)]
pub struct Scope<'a> {
    services: &'a ServiceNames,
    names: HashMap<String, Origin>,
}

impl<'a> Scope<'a> {
    /// Services' addresses and the environment, which are known everywhere, and `names`.
    pub fn new(services: &'a ServiceNames, names: impl IntoIterator<Item = (&'a str, Origin)>) -> Self {
        Self { services, names: names.into_iter().map(|(name, origin)| (name.to_owned(), origin)).collect() }
    }

    pub fn for_path(services: &'a ServiceNames) -> Self {
        Self::new(services, [("unique", Origin::Unique), ("tmp", Origin::Tmp), ("today", Origin::Day(0))])
    }

    /// Sets or removes a name, and returns what it meant before.
    pub fn set(&mut self, name: &str, origin: Option<Origin>) -> Option<Origin> {
        match origin {
            Some(origin) => self.names.insert(name.to_owned(), origin),
            None => self.names.remove(name),
        }
    }

    pub fn find(&self, name: &str) -> Option<Origin> {
        if let Some(variable) = name.strip_prefix("env.") {
            return (!variable.is_empty()).then(|| Origin::Env(variable.to_owned()));
        }
        if name.contains('.') {
            return self.services.variables.get(name).cloned();
        }
        self.names.get(name).cloned().or_else(|| self.other_day(name))
    }

    /// `today+3` or `today-1`, unless the path has a `today` of its own.
    fn other_day(&self, name: &str) -> Option<Origin> {
        let days = name.strip_prefix("today").filter(|days| days.starts_with(['+', '-']))?.parse().ok()?;
        matches!(self.names.get("today")?, Origin::Day(_)).then_some(Origin::Day(days))
    }

    /// Binds the names that are known here, and leaves the others as text.
    pub fn bind_known(&self, variables: &[Named]) -> Bindings {
        let names: BTreeSet<_> = variables.iter().map(|variable| &variable.name).collect();
        Bindings(names.into_iter().filter_map(|name| Some((name.clone(), self.find(name)?))).collect())
    }

    pub fn bind(&self, variables: &[Named], problems: &Problems) -> Bindings {
        for unknown in variables.iter().filter(|variable| self.find(&variable.name).is_none()).take(10) {
            let addresses = self.services.variables.keys().cloned();
            let known: BTreeSet<_> = self.names.keys().cloned().chain(addresses).chain(["env.NAME".into()]).collect();
            problems.unknown("variable", unknown, known.iter().map(String::as_str));
        }
        self.bind_known(variables)
    }
}
