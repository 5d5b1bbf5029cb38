//! Everyone on a path, each with a browser, cookies and default headers of their own.

use std::time::Duration;

use reqwest::header::HeaderMap;

use crate::drivers::browser::{self, Page, Sequel};
use crate::drivers::http::Jar;
use crate::model::failure::RunError;

pub struct People {
    pub current: Person,
    /// The one who was current last is last.
    others: Vec<Person>,
}

pub struct Person {
    pub name: String,
    /// Made by their first `open`.
    pub page: Option<Page>,
    pub jar: Jar,
    pub headers: HeaderMap,
}

impl People {
    pub fn new() -> Self {
        Self { current: Person::new("user".into()), others: vec![] }
    }

    pub fn switch_to(&mut self, name: String) {
        if self.current.name != name {
            let known = self.others.iter().position(|person| person.name == name);
            let next = known.map_or_else(|| Person::new(name), |index| self.others.remove(index));
            self.others.push(std::mem::replace(&mut self.current, next));
        }
    }

    /// The current person's is last.
    pub fn pages(&self) -> impl DoubleEndedIterator<Item = &Page> {
        self.others.iter().chain([&self.current]).filter_map(|person| person.page.as_ref())
    }

    /// Anyone's page can have a fault at any time. Whoever has one becomes current, for the screenshot.
    /// With a `finish`, each page first finishes what it is doing.
    pub async fn check_pages(&mut self, finish: Option<(Sequel, Duration)>) -> Result<(), RunError> {
        let mut failed = None;
        for person in self.others.iter().chain([&self.current]) {
            if let Err(error) = person.check_page(finish).await {
                failed = Some((person.name.clone(), error));
                break;
            }
        }
        let Some((name, error)) = failed else { return Ok(()) };
        self.switch_to(name);
        Err(error)
    }
}

impl Person {
    fn new(name: String) -> Self {
        Self { name, page: None, jar: Jar::default(), headers: HeaderMap::new() }
    }

    pub async fn let_page_finish(&self, sequel: Sequel, limit: Duration) -> Result<(), RunError> {
        let Some(page) = &self.page else { return Ok(()) };
        Box::pin(browser::finish(page, sequel, limit)).await
    }

    async fn check_page(&self, finish: Option<(Sequel, Duration)>) -> Result<(), RunError> {
        if let Some((sequel, limit)) = finish {
            self.let_page_finish(sequel, limit).await?;
        }
        if let Some(page) = &self.page {
            Box::pin(browser::check_certificates(page)).await;
        }
        self.page.as_ref().and_then(Page::take_failure).map_or(Ok(()), |failure| Err(failure.into()))
    }

    pub async fn take_cookies_from_browser(&mut self) -> Result<(), RunError> {
        if let Some(page) = &self.page {
            self.jar.replace_with(page.cookies().await?);
        }
        Ok(())
    }

    pub async fn give_cookies_to_browser(&mut self) -> Result<(), RunError> {
        if let Some(page) = &self.page {
            for cookie in self.jar.take_news() {
                page.set_cookie(&cookie).await?;
            }
        }
        Ok(())
    }
}
