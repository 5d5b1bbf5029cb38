//! What a flow that is walked once leaves to later paths: one person's cookies, storage and address, and saved values.

use anyhow::Result;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use super::people::Person;
use super::{Glimpse, Next, Session};
use crate::drivers::browser::{self, Storage};
use crate::drivers::http::Jar;
use crate::engine::variables::AllValues;
use crate::model::browser_step::Action;
use crate::model::failure::RunError;
use crate::model::surroundings::Surrounding;
use crate::model::template::Template;
use crate::plan::Feature;
use crate::plan::path::{BoundStep, Once};

pub struct Handover {
    jar: Jar,
    headers: HeaderMap,
    page: Option<(Url, Storage)>,
    /// In the order of the flow's steps.
    saved: Vec<Option<Value>>,
}

impl Handover {
    /// `None` if their page cannot be read.
    async fn of(person: &Person, saved: Vec<Option<Value>>) -> Result<Option<Self>> {
        let headers = person.headers.clone();
        let Some(page) = &person.page else {
            return Ok(Some(Self { jar: person.jar.clone(), headers, page: None, saved }));
        };
        let reading = async { Ok::<_, RunError>((page.cookies().await?, browser::storage(page).await?)) };
        let Ok((cookies, storage)) = RunError::split(reading.await)? else { return Ok(None) };
        let page = page.address().zip(storage);
        Ok(page.map(|page| Self { jar: Jar::holding(cookies), headers, page: Some(page), saved }))
    }
}

impl Session<'_> {
    /// The same for every call that may start from one handover. `None` if the person is not as a new path has them.
    pub fn call_of(&self, once: &Once, steps: &[BoundStep]) -> Option<String> {
        let person = &self.people.current;
        let variables =
            AllValues { own: &self.own, instances: &self.instances, environment: &self.world.plan.environment };
        let arguments = once.arguments.iter().map(|given| variables.bound_by(&given.bindings).data(&given.value).ok());
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        let steps: Vec<_> = steps.iter().map(BoundStep::keys).collect();
        let device = self.feature.device.or(&self.world.plan.settings.device);
        // A fresh service knows no earlier session, and a passkey stays in its authenticator.
        let stands_alone = !self.fresh_services().is_empty() || device.has_passkeys();
        let is_new = person.page.is_none() && person.jar.is_empty() && person.headers.is_empty();
        let Feature { service, place, .. } = self.feature;
        let call = format!("{} {arguments:?} {steps:?} {service:?} {place:?} {device:?}", once.flow);
        (is_new && !stands_alone).then_some(call)
    }

    pub fn person(&self) -> &str {
        &self.people.current.name
    }

    /// After the last of the flow's `steps`, once the page has settled.
    pub async fn hand_over(&self, steps: &[BoundStep]) -> Result<Option<Handover>> {
        let saved = steps.iter().flat_map(|bound| &bound.saves).map(|(name, nth)| self.own.saved(name, *nth)).collect();
        let handover = Handover::of(&self.people.current, saved).await?;
        // What a command left running ends with this path.
        Ok(handover.filter(|_| self.commands.running.is_empty()))
    }

    /// Whether `person` has lost a cookie or a stored entry since the handover, as someone does who signs out.
    pub async fn has_lost_part_of(&self, handover: &Handover, person: &str) -> bool {
        let Some(person) = self.people.named(person) else { return false };
        let Ok(Some(now)) = Handover::of(person, vec![]).await else { return true };
        let has_entries = |((_, was), (_, is)): (&(Url, Storage), &(Url, Storage))| {
            was.local.keys().all(|key| is.local.contains_key(key))
        };
        !now.jar.has_all_of(&handover.jar) || !handover.page.as_ref().zip(now.page.as_ref()).is_none_or(has_entries)
    }

    /// In place of the flow's `steps`, which begin at `number`. Says whether its page still opens: some path may have
    /// signed out since. If not, the person is as they were.
    pub async fn take_over(&mut self, handover: &Handover, steps: &[BoundStep], number: usize) -> Result<bool> {
        let person = &mut self.people.current;
        person.jar = handover.jar.clone();
        person.headers = handover.headers.clone();
        if let Some((address, storage)) = &handover.page {
            let stored = [(&storage.local, false), (&storage.session, true)].map(|(entries, is_of_the_session)| {
                let entry = |(name, value): (&String, &String)| {
                    (Template::literal(name), Some(Template::literal(value).as_str().into()))
                };
                Action::Set(Surrounding::Storage { entries: entries.iter().map(entry).collect(), is_of_the_session })
            });
            let mut has_failed = false;
            for action in stored.into_iter().chain([Action::Open(Template::literal(address.as_str()))]) {
                let step = BoundStep::unwritten(action);
                has_failed |=
                    Box::pin(self.step(&step, number, Next::Pause, Glimpse::default())).await?.failure.is_some();
            }
            let is_there = self
                .people
                .current
                .page
                .as_ref()
                .and_then(browser::Page::address)
                .is_some_and(|it| it.path() == address.path());
            if has_failed || !is_there {
                self.people.current.forget_all().await;
                return Ok(false);
            }
        }
        for (slot, value) in steps.iter().flat_map(|bound| &bound.saves).zip(&handover.saved) {
            if let Some(value) = value {
                self.own.save(slot, value.clone());
            }
        }
        Ok(true)
    }
}
