//! What the variables of one walk, check or instance of a service hold.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};
use serde_json::Value;
use tempfile::TempDir;

use super::service::Instance;
use crate::drivers::values::{Values, Variables};
use crate::model::failure::{Failure, InputFailure};
use crate::plan::environment::Environment;
use crate::plan::scope::{Bindings, Origin, ServiceField};

/// The values that it has for itself.
pub struct OwnValues {
    pub unique: String,
    pub port: Option<u16>,
    tmp: OnceCell<std::io::Result<TempDir>>,
    /// Read once, so that midnight cannot come between typing a day and expecting it.
    today: OnceCell<Date>,
    /// By name, and by how often that name was saved before.
    saved: RefCell<HashMap<(String, usize), Value>>,
}

/// Those, the services' addresses and the environment.
pub struct AllValues<'a> {
    pub own: &'a OwnValues,
    pub instances: &'a [Rc<Instance>],
    pub environment: &'a Environment,
}

impl OwnValues {
    pub fn new() -> Self {
        let rest = std::iter::repeat_with(|| fastrand::digit(36)).take(9);
        let unique = std::iter::once(fastrand::lowercase()).chain(rest).collect();
        Self { unique, port: None, tmp: OnceCell::new(), today: OnceCell::new(), saved: RefCell::default() }
    }

    pub fn save(&self, slot: &(String, usize), value: Value) {
        self.saved.borrow_mut().insert(slot.clone(), value);
    }

    /// Whether every saved value that these refer to is there.
    pub fn has_all(&self, bindings: &Bindings) -> bool {
        bindings.origins().into_iter().all(|origin| match origin {
            Origin::Saved(name, nth) => self.saved(name, *nth).is_some(),
            _ => true,
        })
    }

    pub fn empty_tmp(&self) {
        if let Some(Ok(folder)) = self.tmp.get() {
            let entries = folder.path().read_dir().into_iter().flatten().flatten();
            entries
                .for_each(|it| drop(std::fs::remove_file(it.path()).or_else(|_| std::fs::remove_dir_all(it.path()))));
        }
    }

    pub fn saved(&self, name: &str, nth: usize) -> Option<Value> {
        self.saved.borrow().get(&(name.to_owned(), nth)).cloned()
    }

    fn day(&self, from_today: i32) -> Option<Value> {
        let today = self.today.get_or_init(|| ZonedDateTime::now().date());
        Some(today.checked_add(Span::new().try_days(from_today).ok()?).ok()?.to_string().into())
    }

    /// Made when it is first asked for.
    fn tmp(&self) -> Result<Value, InputFailure> {
        let made = self.tmp.get_or_init(|| tempfile::Builder::new().prefix("verify-").tempdir());
        let folder = made.as_ref().map_err(|error| InputFailure::NoTemporaryFolder { why: error.to_string() })?;
        Ok(folder.path().to_string_lossy().into())
    }
}

impl AllValues<'_> {
    pub fn bound_by<'b>(&'b self, bindings: &'b Bindings) -> Values<'b> {
        Values { bindings, variables: self }
    }
}

impl Variables for AllValues<'_> {
    fn value(&self, name: &str, origin: &Origin) -> Result<Value, Failure> {
        let never_saved = || InputFailure::NeverSaved { variable: name.to_owned() };
        Ok(match origin {
            Origin::Unique => self.own.unique.clone().into(),
            Origin::Tmp => self.own.tmp()?,
            Origin::Day(days) => {
                self.own.day(*days).ok_or_else(|| InputFailure::NoSuchDay { variable: name.to_owned() })?
            }
            Origin::OwnPort => self.own.port.into(),
            Origin::Service(service, field) => {
                let instance = self.instances.get(*service);
                let instance = instance.ok_or_else(|| InputFailure::LaterService { variable: name.to_owned() })?;
                match field {
                    ServiceField::Url => instance.url().as_str().trim_end_matches('/').into(),
                    ServiceField::Port => instance.url().port_or_known_default().into(),
                    ServiceField::NamedPort(port) => instance.named_ports[*port].into(),
                    ServiceField::Tmp => instance.own.tmp()?,
                }
            }
            Origin::Env(variable) => self
                .environment
                .get(variable)
                .ok_or_else(|| InputFailure::NotSet { variable: variable.clone() })?
                .into(),
            Origin::Saved(saved, nth) => self.own.saved(saved, *nth).ok_or_else(never_saved)?,
            // The bindings fill arguments in themselves.
            Origin::Given(_) => return Err(never_saved().into()),
        })
    }
}
