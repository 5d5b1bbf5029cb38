//! Catches mail, and takes a `mail` step.

mod catcher;
pub(super) mod html;
mod mailbox;
mod message;
mod smtp;
mod wish;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::catcher::Catcher;
pub use self::mailbox::Mailbox;
use self::message::Message;
use self::wish::Wish;
use super::StepContext;
use crate::model::failure::{Arrival, Failure, MailFailure, Unfit};
use crate::model::mail_step::MailStep;
use crate::sys::net::Backoff;
use crate::sys::text::excerpt;

const LISTED_MAILS: usize = 8;

/// One walk's view of the caught mail: what has come since it began, and what its steps have taken.
pub struct Inbox {
    began: Instant,
    taken: Vec<Taken>,
}

/// Each recipient has a copy of their own.
struct Taken {
    message: Arc<Message>,
    recipient: String,
    step: usize,
}

pub struct Read {
    /// In the step's order.
    pub saved: Vec<Value>,
    pub shown: String,
}

impl Inbox {
    pub fn begin() -> Self {
        Self { began: Instant::now(), taken: vec![] }
    }

    /// Waits for a mail that fits, and takes the oldest.
    pub async fn take(
        &mut self,
        step: &MailStep,
        context: &StepContext<'_>,
        mailboxes: &[&Mailbox],
    ) -> Result<Read, Failure> {
        let wish = Wish::of(step, context.values)?;
        let started = Instant::now();
        let mut backoff = Backoff::up_to(Duration::from_millis(50));
        loop {
            let mut messages: Vec<_> = mailboxes.iter().flat_map(|mailbox| mailbox.since(self.began)).collect();
            messages.sort_by_key(|message| message.begun_at);
            if let Some(message) = messages.iter().find(|message| self.unfit(message, &wish).is_none()) {
                let saved = wish.read(message)?;
                self.taken.push(Taken { message: message.clone(), recipient: wish.to, step: context.number });
                return Ok(Read { saved, shown: message.show() });
            }
            if started.elapsed() >= context.limit() {
                return Err(self.missing(&messages, &wish, context.limit()).into());
            }
            backoff.pause().await;
        }
    }

    fn unfit(&self, message: &Arc<Message>, wish: &Wish) -> Option<Unfit> {
        let is_this = |it: &&Taken| Arc::ptr_eq(&it.message, message) && message::same_address(&it.recipient, &wish.to);
        let taken = self.taken.iter().find(is_this);
        taken.map(|taken| Unfit::Taken { step: taken.step }).or_else(|| wish.unmet_by(message))
    }

    fn missing(&self, messages: &[Arc<Message>], wish: &Wish, limit: Duration) -> MailFailure {
        let arrival = |message: &Arc<Message>| {
            let to = excerpt(&message.recipients.join(", "), 200);
            Some(Arrival { to, subject: excerpt(&message.subject, 200), unfit: self.unfit(message, wish)? })
        };
        let mut arrived: Vec<_> = messages.iter().filter_map(arrival).collect();
        arrived.sort_by_key(|arrival| arrival.unfit == Unfit::Recipient);
        arrived.truncate(LISTED_MAILS);
        let to = excerpt(&wish.to, 200);
        MailFailure::Missing { to, subject: wish.subject.clone(), limit, arrived, count: messages.len() }
    }
}
