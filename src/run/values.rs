//! The values of variables, and the filling in of a step's strings.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;
use tempfile::TempDir;
use url::Url;

use super::service::Instance;
use crate::manifest::command_step::Place;
use crate::manifest::target::{Sought, Target};
use crate::manifest::template::{self, Template};
use crate::manifest::text::{Text, Wanted};
use crate::plan::scope::{Bindings, Origin, ServiceField};
use crate::process::{Command, shell};
use crate::{store, text};

/// What one walk, or one instance of a service, has for itself.
pub struct Own {
    pub unique: String,
    pub port: Option<u16>,
    tmp: OnceCell<std::io::Result<TempDir>>,
    saved: RefCell<HashMap<(String, usize), Value>>,
}

impl Own {
    pub fn new() -> Self {
        let rest = std::iter::repeat_with(|| fastrand::digit(36)).take(9);
        let unique = std::iter::once(fastrand::lowercase()).chain(rest).collect();
        Self { unique, port: None, tmp: OnceCell::new(), saved: RefCell::default() }
    }

    /// Made when it is first asked for.
    fn tmp(&self) -> Result<Value, String> {
        let made = self.tmp.get_or_init(|| tempfile::Builder::new().prefix("verify-").tempdir());
        let folder = made.as_ref().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        Ok(folder.path().to_string_lossy().into())
    }

    pub fn save(&self, slot: &(String, usize), value: Value) {
        self.saved.borrow_mut().insert(slot.clone(), value);
    }

    pub fn has_all(&self, bindings: &Bindings) -> bool {
        let saved = self.saved.borrow();
        bindings
            .origins()
            .iter()
            .all(|origin| !matches!(origin, Origin::Saved(name, nth) if !saved.contains_key(&(name.clone(), *nth))))
    }
}

/// Fills in the strings of one step, check or service. An error is a failure's message.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub bindings: &'a Bindings,
    pub own: &'a Own,
    pub instances: &'a [Rc<Instance>],
}

/// Where a command runs.
#[derive(Clone)]
pub struct Surroundings {
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
}

impl Surroundings {
    /// What every command of a run in `root` starts from.
    pub fn at(root: &Path) -> Self {
        Self { dir: root.to_owned(), env: vec![(store::LOCKS_VARIABLE.to_owned(), store::locks_with(root))] }
    }
}

impl Values<'_> {
    fn value(&self, name: &str) -> Result<Value, String> {
        self.bindings.value(name, &|name, origin| match origin {
            Origin::Unique => Ok(self.own.unique.clone().into()),
            Origin::Tmp => self.own.tmp(),
            Origin::OwnPort => Ok(self.own.port.into()),
            Origin::Service(service, field) => {
                let instance = self
                    .instances
                    .get(*service)
                    .ok_or_else(|| format!("`{name}` belongs to a service further down"))?;
                match field {
                    ServiceField::Url => Ok(instance.url().as_str().trim_end_matches('/').into()),
                    ServiceField::Port => Ok(instance.url().port_or_known_default().into()),
                    ServiceField::Tmp => instance.own.tmp(),
                }
            }
            Origin::Env(variable) => {
                std::env::var(variable).map(Value::from).map_err(|_| format!("{variable} is not set"))
            }
            Origin::Saved(saved, nth) => self
                .own
                .saved
                .borrow()
                .get(&(saved.clone(), *nth))
                .cloned()
                .ok_or_else(|| format!("`{name}` was never saved")),
            Origin::Given(_) => Err(format!("`{name}` is an argument that was not resolved")),
        })
    }

    fn spelt(&self, name: &str) -> Result<String, String> {
        self.value(name).map(|value| template::spell(&value))
    }

    pub fn string(&self, text: &Template) -> Result<String, String> {
        template::fill(text.as_str(), |name, _| self.spelt(name))
    }

    pub fn optional(&self, text: Option<&Template>) -> Result<Option<String>, String> {
        text.map(|text| self.string(text)).transpose()
    }

    pub fn wanted(&self, text: &Text) -> Result<Wanted, String> {
        text.fill(|name| self.spelt(name))
            .map_err(|why| format!("with its variables filled in, this expectation {why}"))
    }

    /// For an expected address, in whose query a value is one value.
    pub fn wanted_address(&self, text: &Text) -> Result<Wanted, String> {
        match text {
            Text::Plain(address) => self.wanted(text).and_then(|_| self.address(address)).map(Wanted::Plain),
            _ => self.wanted(text),
        }
    }

    pub fn target(&self, target: &Target) -> Result<Sought, String> {
        target.fill(&|text| self.wanted(text), &|text| self.string(text))
    }

    pub fn data(&self, data: &Value) -> Result<Value, String> {
        template::fill_data(data, &|name| self.value(name))
    }

    /// Inside a query's quotes, a value's own quotes are escaped.
    pub fn json_path(&self, query: &Template) -> Result<String, String> {
        template::fill(query.as_str(), |name, before| {
            let value = self.spelt(name)?;
            let open = ['\'', '"']
                .into_iter()
                .find(|quote| before.replace(&format!("\\{quote}"), "").matches(*quote).count() % 2 == 1);
            Ok(open.map_or(value.clone(), |quote| {
                value.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")).replace('\n', "\\n")
            }))
        })
    }

    fn address(&self, address: &Template) -> Result<String, String> {
        template::fill(address.as_str(), |name, before| {
            let value = self.spelt(name)?;
            let is_a_query_value = before
                .split_once('?')
                .is_some_and(|(_, query)| query.rsplit('&').next().is_some_and(|pair| pair.contains('=')));
            Ok(if is_a_query_value { url::form_urlencoded::byte_serialize(value.as_bytes()).collect() } else { value })
        })
    }

    /// A relative address is taken from `base`, path and all.
    pub fn url(&self, address: &Template, base: Option<&Url>) -> Result<Url, String> {
        let address = self.address(address)?;
        let url = match (Url::parse(&address), base) {
            (Err(url::ParseError::RelativeUrlWithoutBase), Some(base)) => {
                let prefix = base.path().trim_end_matches('/');
                // `/{{path}}` may well begin with two slashes, which must not be read as another host.
                let has_prefix = !prefix.is_empty()
                    && address.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
                base.join(&if has_prefix {
                    address.clone()
                } else {
                    format!("{prefix}/{}", address.trim_start_matches(['/', '\\']))
                })
            }
            (parsed, _) => parsed,
        };
        match url {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "file") => Ok(url),
            // A `data:` page would be the manifest's work, not the product's.
            Ok(_) => Err(format!("{} is not an http, https or file address", text::quote(&address))),
            Err(error) => Err(format!("{} is not an address: {error}", text::quote(&address))),
        }
    }

    /// `outer`, changed by `place`.
    pub fn surroundings(&self, place: &Place, outer: &Surroundings) -> Result<Surroundings, String> {
        let mut inner = outer.clone();
        inner.dir.extend(self.optional(place.dir.as_ref())?);
        for (name, value) in &place.env {
            inner.env.push((name.clone(), self.string(value)?));
        }
        Ok(inner)
    }

    pub fn command(&self, script: &Template, Surroundings { dir, env }: &Surroundings) -> Result<Command, String> {
        if !dir.is_dir() {
            return Err(format!(
                "the command's folder, {}, does not exist",
                text::excerpt(&dir.to_string_lossy(), 300)
            ));
        }
        shell::command(script.as_str(), dir, env.clone(), |name| {
            self.bindings.get(name).map(|_| self.spelt(name)).transpose()
        })
    }
}
