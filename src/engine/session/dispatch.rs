//! Hands one step to its driver, with the right person's page, cookies and headers.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use anyhow::Context;
use serde_json::Value;
use url::Url;

use super::people::People;
use super::scopes::UnseenScopes;
use super::terminals::{Setting, Terminals};
use super::{Commands, Glimpse, Next, SHOWN_LINES};
use crate::drivers::browser::{self, Page, Rules, Sequel};
use crate::drivers::command::{self, Ran};
use crate::drivers::credentials::Credentials;
use crate::drivers::interceptor::Interceptor;
use crate::drivers::mail::Inbox;
use crate::drivers::values::Surroundings;
use crate::drivers::{StepContext, file, http, totp};
use crate::engine::variables::AllValues;
use crate::engine::{World, service};
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::command_step::RunStep;
use crate::model::failure::{Failure, PageFailure, RunError};
use crate::model::http_step::HttpStep;
use crate::model::mail_step::MailStep;
use crate::model::step::Kind;
use crate::model::surroundings::Surrounding;
use crate::model::terminal_step::TerminalStep;
use crate::model::text::Wanted;
use crate::model::trace::{Activity, Awaited, Shown, Wait};
use crate::plan::Feature;
use crate::plan::path::BoundStep;
use crate::sys::process::{Job, Sink};

/// Far more than is ever shown, so that no secret is cut in two before it is masked.
const KEPT_BYTES: usize = 16 << 10;

pub struct Dispatch<'a, 'path> {
    pub world: &'a World<'a>,
    pub feature: &'a Feature,
    pub variables: &'a AllValues<'a>,
    pub context: &'a StepContext<'a>,
    pub people: &'a mut People,
    pub scopes: &'a mut UnseenScopes<'path>,
    pub commands: &'a mut Commands,
    pub inbox: &'a mut Inbox,
    pub terminals: &'a mut Terminals,
    pub interceptor: Option<&'a Rc<Interceptor>>,
    /// What is to be kept of the step, and what has been.
    pub glimpse: Glimpse,
    pub shown: Option<Shown>,
    pub screenshot: Option<PathBuf>,
    /// What happened outside any page.
    pub activity: Activity,
    /// Where the step's page or response came from.
    pub source: Option<Url>,
}

impl Dispatch<'_, '_> {
    pub async fn take(&mut self, bound: &BoundStep, next: Next) -> Result<(), RunError> {
        let kind = &bound.step.kind;
        if let Some(sequel) = sequel_before(kind, next) {
            self.let_page_finish(sequel).await?;
        }
        if !matches!(kind, Kind::Terminal(_)) {
            self.terminals.leave().await?;
        }
        // Not after it, when the page has yet to answer and the next assertion may have to be quick.
        if matches!(kind, Kind::Browser(BrowserStep::Act { .. })) {
            Box::pin(self.keep_the_screen()).await;
        }
        if let Some(interceptor) = self.interceptor {
            if may_write(kind) {
                interceptor.begin_writing(self.context.number);
            }
            if matches!(kind, Kind::Browser(BrowserStep::Act { .. })) {
                interceptor.requests.begin_action();
            }
        }
        let saved = Box::pin(self.drive(kind)).await?;
        for (slot, value) in bound.saves.iter().zip(saved) {
            self.variables.own.save(slot, value);
        }
        if let Kind::Browser(step) = kind {
            self.source = self.people.current.page.as_ref().and_then(Page::address);
            Box::pin(self.glimpse_the_page()).await;
            if step.assertion().is_some() {
                Box::pin(self.keep_the_screen()).await;
                self.look_for_scopes().await?;
            }
        }
        if next == Next::Pause {
            self.let_page_finish(Sequel::Input).await?;
        }
        if next != Next::End {
            return self.people.check_pages(None).await;
        }
        self.terminals.finish().await?;
        self.people.check_pages(Some((Sequel::End, self.context.usual_limit))).await?;
        self.look_for_scopes().await?;
        if let Some(interceptor) = self.interceptor {
            interceptor.requests.end_row()?;
            if self.context.number == self.feature.steps.len() {
                interceptor.refuse_an_unused_stub()?;
            }
        }
        self.scopes.refuse_any(self.variables)
    }

    fn glimpse_text(&mut self, parts: &[&[u8]]) {
        self.shown = self.glimpse.shown.then(|| Shown::Text(parts.iter().map(|part| beginning(part)).collect()));
    }

    /// At once, since a toast is gone when the page has settled.
    async fn glimpse_the_page(&mut self) {
        let Some(page) = &self.people.current.page else { return };
        if self.glimpse.screenshot {
            let output = &self.world.output;
            let path = output.step_screenshot(&self.feature.id, self.context.number);
            self.screenshot = browser::save_screenshot(page, &path).await.map(|()| output.relative(&path));
        }
        if self.glimpse.shown {
            self.shown = browser::outline(page, false).await.map(Shown::Page);
        }
    }

    async fn keep_the_screen(&self) {
        let page = self.people.current.page.as_ref().filter(|page| self.glimpse.screen && page.has_opened());
        if let Some(page) = page {
            browser::save_screenshot(page, &self.world.output.screen(&self.feature.id, self.context.number)).await;
        }
    }

    async fn let_page_finish(&mut self, sequel: Sequel) -> Result<(), RunError> {
        self.people.current.let_page_finish(sequel, self.context.usual_limit).await?;
        self.interceptor.map_or(Ok(()), |interceptor| interceptor.requests.end_row())?;
        self.look_for_scopes().await
    }

    async fn look_for_scopes(&mut self) -> Result<(), RunError> {
        let Some(page) = &self.people.current.page else { return Ok(()) };
        self.scopes.look(page, self.variables, self.context.usual_limit).await
    }

    /// Returns the values to save, in the step's order.
    async fn drive(&mut self, kind: &Kind) -> Result<Vec<Value>, RunError> {
        let context = self.context;
        match kind {
            Kind::Browser(step) => return Box::pin(self.browse(step)).await,
            Kind::Http(step) => return self.request(step).await,
            Kind::Run(step) => return self.run_command(step).await,
            Kind::Mail(step) => return self.read_mail(step).await,
            Kind::Terminal(step) => return Box::pin(self.use_terminal(step)).await,
            Kind::File(step) => {
                let dir = self.surroundings()?.dir;
                let text = self.waiting_for(Awaited::File, file::check(step, context, &dir)).await?;
                self.glimpse_text(&[text.as_bytes()]);
            }
            Kind::Totp(step) => return Ok(vec![totp::code(step, context.values).await?]),
            Kind::Stub(step) => self.interceptor()?.add_stub(step, context)?,
            Kind::Request(step) => {
                let interceptor = self.interceptor()?;
                let person = &self.people.current;
                person
                    .page
                    .as_ref()
                    .filter(|page| page.has_opened())
                    .ok_or_else(|| PageFailure::NoPage { person: person.name.clone() })?;
                self.waiting_for(Awaited::Target, interceptor.requests.check(step, context)).await?;
            }
            Kind::Restart(service) => self.restart(&service.name).await?,
            Kind::As { person, headers, basic_auth } => {
                let name = context.values.string(person)?;
                let headers = http::fill_headers(headers, context.values)?;
                self.people.switch_to(name);
                self.people.current.headers.extend(headers);
                if let Some(credentials) = context.values.optional(basic_auth.as_ref())? {
                    self.people.current.use_credentials(Credentials::new(&credentials)).await?;
                }
            }
        }
        Ok(vec![])
    }

    async fn browse(&mut self, step: &BrowserStep) -> Result<Vec<Value>, RunError> {
        if let BrowserStep::Act { action: Action::Set(Surrounding::Cookies(cookies)), .. } = step {
            self.people.current.set_cookies(cookies, self.context)?;
        }
        if self.people.current.page.is_none() && step.may_come_first() {
            if step.only_sets_cookies() {
                return Ok(vec![]);
            }
            let device = self.feature.device.or(&self.world.plan.settings.device);
            let opening = Box::pin(self.world.browser.new_page(self.rules()?, &device));
            let page = self.waiting_for(Awaited::Browser, opening).await?;
            self.people.current.take_page(page).await?;
        }
        let dir = self.surroundings()?.dir;
        let person = &mut self.people.current;

        person.give_cookies_to_browser().await?;
        // Every absence holds on the blank tab that is there before the first `open`.
        let page = person.page.as_ref().filter(|page| step.may_come_first() || page.has_opened());
        let page = page.ok_or_else(|| PageFailure::NoPage { person: person.name.clone() })?;
        browser::take(page, step, self.context, &dir).await
    }

    async fn request(&mut self, step: &HttpStep) -> Result<Vec<Value>, RunError> {
        let person = &mut self.people.current;
        person.take_cookies_from_browser().await?;
        let exchange = http::Exchange {
            step,
            context: self.context,
            headers: &person.headers,
            jar: &mut person.jar,
            requests: &mut self.activity.requests,
        };
        let answer = exchange.run().await;
        person.give_cookies_to_browser().await?;
        let http::Answer { url, saved, body } = answer?;
        self.glimpse_text(&[body.as_bytes()]);
        self.source = Some(url);
        Ok(saved)
    }

    async fn run_command(&mut self, step: &RunStep) -> Result<Vec<Value>, RunError> {
        let surroundings = self.surroundings()?;
        let ran = self.waiting_for(Awaited::Command, command::run(step, self.context, &surroundings)).await?;
        let saved = ran.check(step, self.context.values);
        self.glimpse_text(&[&ran.stdout, &ran.stderr]);
        if saved.is_err() && self.commands.output.is_empty() {
            self.keep_output(&ran)?;
        }
        self.commands.running.extend(Some(ran.job).filter(Job::lingers));
        Ok(saved?)
    }

    fn keep_output(&mut self, ran: &Ran) -> anyhow::Result<()> {
        let output = &self.world.output;
        for (name, bytes) in [("stdout", &ran.stdout), ("stderr", &ran.stderr)] {
            if !bytes.is_empty() {
                let mut log = output.log(&format!("{name}-{}", self.feature.id))?;
                // An empty chunk ends the stream.
                bytes.chunks(1 << 20).chain([&[][..]]).for_each(|chunk| log.write(chunk));
                self.commands.output.push(output.log_end(name, &log, 0, SHOWN_LINES));
            }
        }
        Ok(())
    }

    async fn read_mail(&mut self, step: &MailStep) -> Result<Vec<Value>, RunError> {
        let mailboxes: Vec<_> = self.variables.instances.iter().map(|instance| &instance.mailbox).collect();
        let taking = self.inbox.take(step, self.context, &mailboxes);
        let read = timed(&mut self.activity, Awaited::Mail, taking).await?;
        self.glimpse_text(&[read.shown.as_bytes()]);
        Ok(read.saved)
    }

    async fn use_terminal(&mut self, step: &TerminalStep) -> Result<Vec<Value>, RunError> {
        let setting = Setting { surroundings: self.surroundings()?, never: self.never()? };
        let person = &self.people.current.name;
        let taking = self.terminals.take(person, step, self.context, setting);
        let saved = timed(&mut self.activity, Awaited::Terminal, taking).await?;
        self.shown = self.glimpse.shown.then(|| self.terminals.show(person)).flatten().map(Shown::Text);
        Ok(saved)
    }

    async fn restart(&mut self, name: &str) -> Result<(), RunError> {
        self.people.pages().for_each(|page| page.forgive(true));
        let restarting = service::restart(self.world, name, self.variables.instances, self.context.own_limit);
        self.waiting_for(Awaited::Restart, restarting).await?;
        self.people.check_pages(Some((Sequel::Input, self.context.usual_limit))).await?;
        self.people.pages().for_each(|page| page.forgive(false));
        Ok(())
    }

    async fn waiting_for<T>(&mut self, awaited: Awaited, work: impl Future<Output = T>) -> T {
        timed(&mut self.activity, awaited, work).await
    }

    fn interceptor(&self) -> anyhow::Result<Rc<Interceptor>> {
        self.interceptor.cloned().context("this walk does not intercept its requests")
    }

    /// The feature's own `dir` and `env`.
    fn surroundings(&self) -> Result<Surroundings, Failure> {
        let values = self.variables.bound_by(&self.feature.bindings);
        values.surroundings(&self.feature.place, &self.world.surroundings())
    }

    fn never(&self) -> Result<Vec<Wanted>, Failure> {
        let values = self.variables.bound_by(&self.feature.bindings);
        self.feature.never.iter().map(|text| values.wanted(text)).collect()
    }

    fn rules(&self) -> Result<Rules, Failure> {
        Ok(Rules {
            services: self.variables.instances.iter().flat_map(|instance| instance.urls()).collect(),
            allow: self.feature.allow.clone(),
            interceptor: self.interceptor.cloned(),
            never: self.never()?,
        })
    }
}

async fn timed<T>(activity: &mut Activity, awaited: Awaited, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let result = work.await;
    activity.add_wait(Wait { awaited, took: started.elapsed(), gave_up: false });
    result
}

/// What becomes of the page, if a step of this kind ends the row of assertions about it.
fn sequel_before(kind: &Kind, next: Next) -> Option<Sequel> {
    match kind {
        Kind::Browser(BrowserStep::Assert { .. }) | Kind::Request(_) => None,
        Kind::Browser(BrowserStep::Act { action, .. }) if action.leaves() => Some(Sequel::Departure),
        Kind::Browser(BrowserStep::Act { .. }) | Kind::As { .. } | Kind::Stub(_) => Some(Sequel::Input),
        _ if matches!(next, Next::Input | Next::Pause) => Some(Sequel::Input),
        _ => Some(Sequel::Departure),
    }
}

/// A write that follows is put down to such a step, and to no assertion or reload in between.
fn may_write(kind: &Kind) -> bool {
    match kind {
        Kind::Browser(BrowserStep::Act { action, .. }) => !action.leaves(),
        Kind::Http(request) => !request.method.is_safe(),
        _ => false,
    }
}

fn beginning(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(KEPT_BYTES)]).into_owned()
}
