//! What a flow that is walked once leaves to later paths: one person's cookies, storage and address, and saved values.

use anyhow::Result;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use super::{Glimpse, Next, Session};
use crate::drivers::browser::{self, Storage};
use crate::drivers::http::Jar;
use crate::engine::variables::AllValues;
use crate::model::browser_step::Action;
use crate::model::failure::RunError;
use crate::model::surroundings::Surrounding;
use crate::model::template::Template;
use crate::plan::path::{BoundStep, Once};

pub struct Handover {
    jar: Jar,
    headers: HeaderMap,
    page: Option<(Url, Storage)>,
    /// In the order of the flow's steps.
    saved: Vec<Option<Value>>,
}

impl Session<'_> {
    /// The same for every call that may start from one handover. `None` if the person is not as a new path has them.
    pub fn call_of(&self, once: &Once, steps: &[BoundStep]) -> Option<String> {
        let person = &self.people.current;
        let variables = AllValues { own: &self.own, instances: &self.instances };
        let arguments = once.arguments.iter().map(|given| variables.bound_by(&given.bindings).data(&given.value).ok());
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        let steps: Vec<_> = steps.iter().map(BoundStep::keys).collect();
        let has_a_fresh_service = !self.fresh_services().is_empty();
        let is_new = person.page.is_none() && person.jar.is_empty() && person.headers.is_empty();
        let place = &self.feature.place;
        let call = format!("{} {arguments:?} {steps:?} {:?} {place:?}", once.flow, self.feature.service);
        (is_new && !has_a_fresh_service).then_some(call)
    }

    pub fn person(&self) -> &str {
        &self.people.current.name
    }

    /// After the last of the flow's `steps`, once the page has settled.
    pub async fn hand_over(&self, steps: &[BoundStep]) -> Result<Option<Handover>> {
        let person = &self.people.current;
        let saved = steps.iter().flat_map(|bound| &bound.saves).map(|(name, nth)| self.own.saved(name, *nth)).collect();
        let mut handover = Handover { jar: person.jar.clone(), headers: person.headers.clone(), page: None, saved };
        if let Some(page) = &person.page {
            let reading = async { Ok::<_, RunError>((page.cookies().await?, browser::storage(page).await?)) };
            let (Ok((cookies, Some(storage))), Some(address)) = (RunError::split(reading.await)?, page.address())
            else {
                return Ok(None);
            };
            handover.jar = Jar::holding(cookies);
            handover.page = Some((address, storage));
        }
        // What a command left running ends with this path.
        Ok(self.commands.running.is_empty().then_some(handover))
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
