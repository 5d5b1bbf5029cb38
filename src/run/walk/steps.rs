//! Hands each kind of step to what takes it.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::{Setting, Walk};
use crate::event::Halt;
use crate::manifest::browser_step::{Action, BrowserStep};
use crate::manifest::command_step::RunStep;
use crate::manifest::http_step::HttpStep;
use crate::manifest::step::Kind;
use crate::manifest::template::Template;
use crate::plan::path::BoundStep;
use crate::process::Job;
use crate::run::browse::Browsing;
use crate::run::person::Person;
use crate::run::values::Values;
use crate::run::{command, http, service};
use crate::{net, text};

const RUN_LIMIT: Duration = Duration::from_mins(1);

impl Walk<'_> {
    fn person(&mut self) -> &mut Person {
        let last = self.people.len() - 1;
        &mut self.people[last]
    }

    pub(super) async fn take(&mut self, bound: &BoundStep, next: Option<&BoundStep>) -> Result<(), Halt> {
        let (setting, own_limit) = (self.setting, bound.timeout);
        let (values, limit) = (setting.values(&bound.bindings), own_limit.unwrap_or(setting.wait()));
        if !matches!(bound.step.kind, Kind::Browser(_)) {
            self.person().settle(setting.wait()).await?;
        }
        let saved = match &bound.step.kind {
            Kind::Browser(step) => {
                let looks_again = next.is_some_and(
                    |next| matches!(&next.step.kind, Kind::Browser(step) if !matches!(step, BrowserStep::Act { .. })),
                );
                Box::pin(self.browse(step, values, own_limit, !looks_again)).await?
            }
            Kind::Http(step) => self.request(step, values, limit).await?,
            Kind::Run(step) => self.run_command(step, values, own_limit.unwrap_or(RUN_LIMIT)).await?,
            Kind::File(step) => {
                command::check_file(step, values, &setting.surroundings()?.dir, limit).await.map(|()| vec![])?
            }
            Kind::Restart(service) => self.restart(&service.name, own_limit).await.map(|()| vec![])?,
            Kind::As { person, headers } => {
                let (name, headers) = (values.string(person)?, http::fill_headers(headers, values)?);
                let known = self.people.iter().position(|person| person.name == name);
                let mut person = known.map_or_else(|| Person::new(name), |index| self.people.remove(index));
                person.headers.extend(headers);
                self.people.push(person);
                vec![]
            }
        };
        bound.saves.iter().zip(saved).for_each(|(slot, value)| setting.own.save(slot, value));
        Ok(())
    }

    fn address(&self, address: &Template, values: Values) -> Result<Url, String> {
        let base = self.setting.feature.service.map(|service| self.setting.instances[service].url());
        values.url(address, base.as_ref()).map(net::as_the_browser_reaches)
    }

    async fn browse(
        &mut self,
        step: &BrowserStep,
        values: Values<'_>,
        own_limit: Option<Duration>,
        is_last_look: bool,
    ) -> Result<Vec<Value>, Halt> {
        let setting = self.setting;
        let url = if let BrowserStep::Act { action: Action::Open(address), .. } = step {
            Some(self.address(address, values)?)
        } else {
            None
        };
        let person = self.person();
        if person.page.is_none() && url.is_none() {
            return Err(Halt::Failed(format!("{} has no page open yet; start with `open`", text::quote(&person.name))));
        }
        if person.page.is_none() {
            person.page = Some(Box::pin(setting.context.browser.new_page(setting.rules()?)).await?);
        }
        person.is_busy = true;
        person.give_cookies_to_browser().await?;
        let Some(page) = &person.page else { return Ok(vec![]) };
        if let Some(url) = &url {
            page.count_as_own(url);
        }
        let (root, dir, limit) =
            (setting.context.assignment.root, &setting.surroundings()?.dir, own_limit.unwrap_or(setting.wait()));
        page.step(limit, Browsing { page, values, url, root, dir, limit, own_limit, is_last_look }.run(step)).await
    }

    async fn request(&mut self, step: &HttpStep, values: Values<'_>, limit: Duration) -> Result<Vec<Value>, Halt> {
        let (url, root) = (self.address(&step.url, values)?, self.setting.context.assignment.root);
        let person = self.person();
        person.take_cookies_from_browser().await?;
        let answer =
            http::Exchange { step, url, values, headers: &person.headers, jar: &mut person.jar, root }.run(limit).await;
        person.give_cookies_to_browser().await?;
        let (answered_by, saved) = answer?;
        self.answered_by = Some(answered_by);
        Ok(saved)
    }

    async fn run_command(&mut self, step: &RunStep, values: Values<'_>, limit: Duration) -> Result<Vec<Value>, Halt> {
        let ran = command::run(step, values, &self.setting.surroundings()?, limit).await?;
        let saved = ran.check(step, values);
        if saved.is_err() && self.output.is_empty() {
            self.keep_output(&ran)?;
        }
        self.jobs.extend(Some(ran.job).filter(Job::lingers));
        saved
    }

    async fn restart(&mut self, name: &str, limit: Option<Duration>) -> Result<(), Halt> {
        let Setting { context, instances, .. } = self.setting;
        let index = context
            .plan
            .services
            .iter()
            .position(|service| service.name() == name)
            .ok_or_else(|| format!("no service `{name}`"))?;
        self.people.iter().filter_map(|person| person.page.as_ref()).for_each(|page| page.forgive(true));
        service::restart(context, index, instances, limit).await?;
        for person in &mut self.people {
            person.is_busy = true;
            person.settle(self.setting.wait()).await?;
            person.page.iter().for_each(|page| page.forgive(false));
        }
        Ok(())
    }
}
