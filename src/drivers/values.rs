//! Fills the variables of one step, check or service into its strings, each as its place demands.

use std::path::PathBuf;

use serde_json::Value;
use url::Url;

use crate::model::command_step::Place;
use crate::model::failure::{Failure, InputFailure};
use crate::model::target::{Sought, Target};
use crate::model::template::{self, Template};
use crate::model::text::{Text, Wanted};
use crate::plan::scope::{Bindings, Origin};
use crate::sys::process::Command;
use crate::sys::{shell, text};

/// Knows what the variables hold at this moment.
pub trait Variables {
    fn value(&self, name: &str, origin: &Origin) -> Result<Value, Failure>;
}

#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub bindings: &'a Bindings,
    pub variables: &'a dyn Variables,
}

/// Where a command runs.
#[derive(Clone)]
pub struct Surroundings {
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
}

impl Values<'_> {
    fn value(&self, name: &str) -> Result<Value, Failure> {
        self.bindings.value(name, &|name, origin| self.variables.value(name, origin))
    }

    fn spelt(&self, name: &str) -> Result<String, Failure> {
        self.value(name).map(|value| template::spell(&value))
    }

    pub fn string(&self, text: &Template) -> Result<String, Failure> {
        template::fill(text.as_str(), |name, _| self.spelt(name))
    }

    pub fn optional(&self, text: Option<&Template>) -> Result<Option<String>, Failure> {
        text.map(|text| self.string(text)).transpose()
    }

    pub fn wanted(&self, text: &Text) -> Result<Wanted, Failure> {
        text.fill(|name| self.spelt(name))
    }

    pub fn optional_wanted(&self, text: Option<&Text>) -> Result<Option<Wanted>, Failure> {
        text.map(|text| self.wanted(text)).transpose()
    }

    /// For an expected address, in whose query a value is one value.
    pub fn wanted_address(&self, text: &Text) -> Result<Wanted, Failure> {
        let wanted = self.wanted(text)?;
        if let Text::Plain(address) = text { self.address(address).map(Wanted::Plain) } else { Ok(wanted) }
    }

    pub fn target(&self, target: &Target) -> Result<Sought, Failure> {
        target.fill(&|text| self.wanted(text), &|text| self.string(text))
    }

    pub fn data(&self, data: &Value) -> Result<Value, Failure> {
        template::fill_data(data, &|name| self.value(name))
    }

    /// Inside a query's quotes, a value's own quotes are escaped.
    pub fn json_path(&self, query: &Template) -> Result<String, Failure> {
        template::fill(query.as_str(), |name, before| {
            let value = self.spelt(name)?;
            let is_open = |quote: &char| before.replace(&format!("\\{quote}"), "").matches(*quote).count() % 2 == 1;
            Ok(match ['\'', '"'].into_iter().find(is_open) {
                Some(quote) => value.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")).replace('\n', "\\n"),
                None => value,
            })
        })
    }

    fn address(&self, address: &Template) -> Result<String, Failure> {
        template::fill(address.as_str(), |name, before| {
            let value = self.spelt(name)?;
            let last_pair = before.split_once('?').and_then(|(_, query)| query.rsplit('&').next());
            let is_a_query_value = last_pair.is_some_and(|pair| pair.contains('='));
            Ok(if is_a_query_value { url::form_urlencoded::byte_serialize(value.as_bytes()).collect() } else { value })
        })
    }

    pub fn url(&self, address: &Template, base: Option<&Url>) -> Result<Url, Failure> {
        let address = self.address(address)?;
        let url = match (Url::parse(&address), base) {
            (Err(url::ParseError::RelativeUrlWithoutBase), Some(base)) => below(base, &address),
            (parsed, _) => parsed,
        };
        match url {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "file") => Ok(url),
            // A `data:` page would be the manifest's work, not the product's.
            Ok(_) => Err(InputFailure::BadScheme { address: text::start_of(&address) }.into()),
            Err(error) => {
                Err(InputFailure::BadAddress { address: text::start_of(&address), why: error.to_string() }.into())
            }
        }
    }

    /// `outer`, changed by `place`.
    pub fn surroundings(&self, place: &Place, outer: &Surroundings) -> Result<Surroundings, Failure> {
        let mut inner = outer.clone();
        inner.dir.extend(self.optional(place.dir.as_ref())?);
        for (name, value) in &place.env {
            inner.env.push((name.clone(), self.string(value)?));
        }
        Ok(inner)
    }

    pub fn command(&self, script: &Template, Surroundings { dir, env }: &Surroundings) -> Result<Command, Failure> {
        if !dir.is_dir() {
            return Err(InputFailure::NoFolder(dir.clone()).into());
        }
        let parts = script.for_shell(|name| self.bindings.get(name).map(|_| self.spelt(name)).transpose())?;
        shell::command(parts, dir, env.clone()).map_err(|why| InputFailure::BadCommand { why }.into())
    }
}

/// A relative address is taken from `base`, path and all.
fn below(base: &Url, address: &str) -> Result<Url, url::ParseError> {
    let prefix = base.path().trim_end_matches('/');
    let rest = address.strip_prefix(prefix).filter(|_| !prefix.is_empty());
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?'])) {
        return base.join(address);
    }
    // `/{{path}}` may well begin with two slashes, which must not be read as another host.
    base.join(&format!("{prefix}/{}", address.trim_start_matches(['/', '\\'])))
}
