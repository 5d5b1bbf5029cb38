//! The requests that are over or answered, until a step's trace takes them.

use std::time::{Duration, Instant};

use crate::drivers::refusal;
use crate::model::trace::Request;

/// For one step. Static files are counted apart, since a dev server sends thousands of modules.
const MAX_TRACED: usize = 500;
/// A body may never end.
const BODY_LIMIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Traced(Vec<Entry>);

struct Entry {
    request: Request,
    awaited_body: Option<AwaitedBody>,
}

struct AwaitedBody {
    id: String,
    until: Instant,
}

impl Traced {
    pub fn add(&mut self, id: &str, request: Request) {
        // After a demand for a password, the body that follows is the second answer's.
        self.note_body(id, None);
        let alike = self.0.iter().filter(|entry| entry.request.is_noise() == request.is_noise());
        if alike.count() < MAX_TRACED {
            let until = Instant::now() + BODY_LIMIT;
            let awaited_body = request.was_refused().then(|| AwaitedBody { id: id.to_owned(), until });
            self.0.push(Entry { request, awaited_body });
        }
    }

    pub fn awaits_body(&self, id: &str) -> bool {
        self.0.iter().any(|entry| entry.awaits(id))
    }

    /// `None` if the browser could not hand it over.
    pub fn note_body(&mut self, id: &str, body: Option<&[u8]>) {
        if let Some(entry) = self.0.iter_mut().rfind(|entry| entry.awaits(id)) {
            entry.request.body = body.and_then(refusal::start_of);
            entry.awaited_body = None;
        }
    }

    /// When the last of the bodies that are still to come is given up.
    pub fn bodies_are_due(&self) -> Option<Instant> {
        self.0.iter().filter_map(|entry| Some(entry.awaited_body.as_ref()?.until)).max()
    }

    /// So that no step waits for a body, its request is left for a later step, if there is one.
    pub fn take(&mut self, is_the_end: bool, now: Instant) -> Vec<Request> {
        let is_ready = |entry: &mut Entry| is_the_end || entry.awaited_body.as_ref().is_none_or(|it| it.until <= now);
        self.0.extract_if(.., is_ready).map(|entry| entry.request).collect()
    }
}

impl Entry {
    fn awaits(&self, id: &str) -> bool {
        self.awaited_body.as_ref().is_some_and(|body| body.id == id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(status: u16) -> Request {
        Request { method: "GET".into(), status: Some(status), ..Request::default() }
    }

    #[test]
    fn a_refused_request_is_held_back_until_its_body_has_come() {
        let now = Instant::now();
        let mut traced = Traced::default();
        traced.add("refused", answered(403));
        assert_eq!(traced.take(false, now), []);
        traced.note_body("refused", Some(b"no token"));
        assert_eq!(traced.take(false, now), [Request { body: Some("no token".into()), ..answered(403) }]);
        traced.add("endless", answered(500));
        assert_eq!(traced.take(true, now), [answered(500)]);
    }

    #[test]
    fn static_files_do_not_crowd_other_requests_out() {
        let mut traced = Traced::default();
        (0..2 * MAX_TRACED).for_each(|_| traced.add("module", Request { is_static: true, ..answered(200) }));
        traced.add("data", answered(200));
        assert_eq!(traced.take(true, Instant::now())[MAX_TRACED..], [answered(200)]);
    }
}
