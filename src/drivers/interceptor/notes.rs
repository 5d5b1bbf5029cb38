//! What an interceptor writes down for a step's trace: writes with their answers, served texts and faked successes.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::task::JoinHandle;

use super::Followed;
use crate::model::signature::Signature;
use crate::model::trace::Activity;
use crate::model::write::{Answer, Write};

/// Of one walk. A page that writes more is saving as it goes, and its first writes stand for the rest.
const MAX_WRITES: usize = 1000;
/// For the browser to hand over a body that has arrived.
const HANDOVER_LIMIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Notes {
    noted: RefCell<Activity>,
    writes: Cell<usize>,
    handovers: RefCell<Vec<JoinHandle<()>>>,
}

impl Notes {
    pub(super) fn add(&self, followed: &Followed, answer: Answer, signatures: &[Signature], unique: &str) {
        let Followed { number, step, is_unprompted, ref made, .. } = *followed;
        let sent = &made.sent;
        let body = String::from_utf8_lossy(&answer.body);
        // What a service only says back to a page, it has not kept.
        let is_served = |signature: &&Signature| {
            signature.is_in(&body, unique) && !signature.is_in(&sent.all_that_it_tells(), unique)
        };
        let mut noted = self.noted.borrow_mut();
        noted.served.extend(signatures.iter().filter(is_served).cloned());
        if !sent.only_reads() && self.writes.replace(self.writes.get() + 1) < MAX_WRITES {
            let endpoint = sent.endpoint(unique);
            let unique = unique.to_owned();
            noted.writes.push(Write { number, step, is_unprompted, endpoint, sent: sent.clone(), answer, unique });
        }
    }

    /// `step` is the stub's.
    pub(super) fn add_fake(&self, step: usize) {
        self.noted.borrow_mut().fakes.push(step);
    }

    /// For an answer that the page already has, and that `handover` will note.
    pub fn expect(&self, handover: impl Future<Output = ()> + 'static) {
        self.handovers.borrow_mut().push(tokio::task::spawn_local(handover));
    }

    /// What has been noted since this was last asked.
    pub async fn take(&self) -> Activity {
        drop(tokio::time::timeout(HANDOVER_LIMIT, futures_util::future::join_all(self.handovers.take())).await);
        self.noted.take()
    }
}
