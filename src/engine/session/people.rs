//! Everyone on a path, each with a browser, cookies and default headers of their own.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};

use crate::drivers::StepContext;
use crate::drivers::browser::{self, Page, Sequel};
use crate::drivers::credentials::Credentials;
use crate::drivers::http::Jar;
use crate::model::failure::{Failure, InputFailure, RunError};
use crate::model::template::Template;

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
    credentials: Option<Credentials>,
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

    pub fn named(&self, name: &str) -> Option<&Person> {
        self.others.iter().chain([&self.current]).find(|person| person.name == name)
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
        Self { name, page: None, jar: Jar::default(), headers: HeaderMap::new(), credentials: None }
    }

    pub async fn take_page(&mut self, page: Page) -> Result<(), RunError> {
        self.page = Some(page);
        self.give_credentials_to_browser().await
    }

    pub async fn use_credentials(&mut self, credentials: Credentials) -> Result<(), RunError> {
        self.headers.insert(AUTHORIZATION, credentials.header());
        match self.credentials.replace(credentials.clone()) {
            None => self.give_credentials_to_browser().await,
            Some(old) if old != credentials && self.page.is_some() => {
                Err(InputFailure::OtherCredentials { person: self.name.clone() }.into())
            }
            Some(_) => Ok(()),
        }
    }

    async fn give_credentials_to_browser(&self) -> Result<(), RunError> {
        let (Some(page), Some(credentials)) = (&self.page, &self.credentials) else { return Ok(()) };
        browser::use_credentials(page, credentials.clone()).await
    }

    /// For the site of their page, or else for the feature's service.
    pub fn set_cookies(
        &mut self,
        cookies: &[(Template, Option<Template>)],
        context: &StepContext,
    ) -> Result<(), Failure> {
        let site =
            self.page.as_ref().and_then(Page::address).map_or_else(|| context.address(&Template::new("/")), Ok)?;
        for (name, value) in cookies {
            let name = context.values.string(name)?;
            if !self.jar.set(&name, context.values.optional(value.as_ref())?.as_deref(), &site) {
                return Err(InputFailure::BadCookie { name }.into());
            }
        }
        Ok(())
    }

    pub async fn forget_all(&mut self) {
        if let Some(page) = &self.page {
            page.close().await;
        }
        *self = Self::new(std::mem::take(&mut self.name));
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
