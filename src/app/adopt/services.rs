//! Chooses the services of a first manifest.

use std::fmt::{self, Display};

use super::parts::{Part, Side};
use super::{ports, toml_string};
use crate::plan::files::Files;
use crate::plan::verifier::Server;

/// Where front ends' development servers listen by default, and so what a back end lets call it.
const ONLY_FRONT_END_PORTS: [u16; 4] = [5173, 5174, 4200, 4321];
/// Likewise, but back ends use these too.
const SHARED_PORTS: [u16; 2] = [3000, 8080];

pub struct Service<'a> {
    name: &'static str,
    part: &'a Part<'a>,
    pub server: Server,
    /// One that the other service's code names.
    port: Option<u16>,
}

/// The last is the one that a user visits.
pub fn choose<'a>(parts: &'a [Part<'a>]) -> Vec<Service<'a>> {
    let serving = |side: Side| {
        let part = parts.iter().find(|part| part.side == side)?;
        Some(Service { name: "web", part, server: part.server().or_else(|| plain_files(part))?, port: None })
    };
    let with_pages = |side| serving(side).filter(|service| service.server.has_pages);
    let Some(mut web) = with_pages(Side::Front).or_else(|| with_pages(Side::Root)) else {
        return [Side::Back, Side::Root, Side::Front].into_iter().find_map(serving).into_iter().collect();
    };
    let behind = serving(Side::Back).or_else(|| serving(Side::Root).filter(|_| web.part.side == Side::Front));
    let Some(api) = behind else { return vec![web] };
    let called = ports::named_in(&web.part.folder).into_iter().find(|port| !ONLY_FRONT_END_PORTS.contains(port));
    let api = Service { name: "api", port: called, ..api };
    let origins = ports::named_in(&api.part.folder);
    let is_an_origin = |port: &u16| origins.contains(port) && called.is_some_and(|called| called != *port);
    web.port = ONLY_FRONT_END_PORTS.into_iter().chain(SHARED_PORTS).find(is_an_origin);
    vec![api, web]
}

fn plain_files(part: &Part) -> Option<Server> {
    let run = "python3 -m http.server $PORT --bind 127.0.0.1".into();
    part.folder.read("index.html").is_ok().then_some(Server { run, setup: None, has_pages: true })
}

impl Display for Service<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "\n[service.{}]", self.name)?;
        if self.part.side != Side::Root {
            writeln!(out, "dir = {}", toml_string(&self.part.folder.path))?;
        }
        if let Some(setup) = &self.server.setup {
            writeln!(out, "setup = {}", toml_string(setup))?;
        }
        writeln!(out, "run = {} # must listen on $PORT, or name its `port`", toml_string(&self.server.run))?;
        match self.port {
            Some(port) => writeln!(out, "port = {port} # the other service's code names it"),
            None if self.name == "api" => {
                writeln!(out, "# Tell `web` where it is, as with: env = {{ API_URL = \"{{{{api.url}}}}\" }}")
            }
            None => Ok(()),
        }
    }
}
