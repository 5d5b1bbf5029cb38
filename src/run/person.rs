//! Someone on a path: a browser, cookies and default headers of their own.

use reqwest::header::HeaderMap;

use super::cookies::Jar;
use crate::browser::{Calm, Page};
use crate::event::Halt;

pub struct Person {
    pub name: String,
    /// Opened by their first browser step.
    pub page: Option<Page>,
    pub jar: Jar,
    pub headers: HeaderMap,
    /// The page may still be working on their last browser step.
    pub is_busy: bool,
}

impl Person {
    pub fn new(name: String) -> Self {
        Self { name, page: None, jar: Jar::default(), headers: HeaderMap::new(), is_busy: false }
    }

    /// Lets the page finish, so that what comes next sees its effects and its faults.
    pub async fn settle(&mut self, wait: std::time::Duration) -> Result<(), Halt> {
        match &self.page {
            Some(page) if std::mem::take(&mut self.is_busy) => page.step(wait, page.settle(Calm::Timers)).await,
            _ => Ok(()),
        }
    }

    pub async fn take_cookies_from_browser(&mut self) -> Result<(), Halt> {
        if let Some(page) = &self.page {
            self.jar.replace_with(page.cookies().await?);
        }
        Ok(())
    }

    pub async fn give_cookies_to_browser(&mut self) -> Result<(), Halt> {
        if let Some(page) = &self.page {
            for cookie in self.jar.take_news() {
                page.set_cookie(&cookie).await?;
            }
        }
        Ok(())
    }
}
