//! The mails that one catcher keeps, within bounds.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::message::Message;

const MAX_MAILS: usize = 5000;
const MAX_BYTES: usize = 64 << 20;

/// Clones hold the same mails.
#[derive(Clone, Default)]
pub struct Mailbox(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    messages: VecDeque<Arc<Message>>,
    bytes: usize,
}

impl Mailbox {
    /// The oldest make room.
    pub(super) fn add(&self, message: Message) {
        let mut kept = self.lock();
        kept.bytes += message.size();
        while (kept.messages.len() >= MAX_MAILS || kept.bytes > MAX_BYTES)
            && let Some(oldest) = kept.messages.pop_front()
        {
            kept.bytes -= oldest.size();
        }
        kept.messages.push_back(Arc::new(message));
    }

    pub(super) fn since(&self, moment: Instant) -> Vec<Arc<Message>> {
        self.lock().messages.iter().filter(|message| message.begun_at >= moment).cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_mails_make_room() {
        let began = Instant::now();
        let mailbox = Mailbox::default();
        let mail = |subject: String| Message { subject, ..Message::decode(b"", vec![], began) };
        (0..=MAX_MAILS).for_each(|number| mailbox.add(mail(number.to_string())));
        assert_eq!(mailbox.since(began)[0].subject, "1");
        (0..3).for_each(|_| mailbox.add(mail("x".repeat(MAX_BYTES / 3))));
        assert_eq!(mailbox.since(began).len(), 2);
    }
}
