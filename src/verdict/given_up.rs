//! Names what paths went on without, since an absence may have held only for want of it.

use indexmap::IndexMap;

use crate::model::event::Event;
use crate::model::trace::Awaited;
use crate::plan::Plan;
use crate::sys::text::excerpt;

/// A page that cannot reach its other hosts has many.
const MOST_NOTES: usize = 10;

/// One for each request, less its query, with the first feature that met it.
pub fn notes(plan: &Plan, events: &[Event]) -> impl Iterator<Item = String> {
    let mut notes = IndexMap::new();
    for event in events {
        let Event::Step { feature, trace } = event else { continue };
        let id = &plan.features[*feature].id;
        for wait in trace.activity.waits.iter().filter(|wait| wait.gave_up) {
            let (what, why) = match &wait.awaited {
                Awaited::Request { method, url } => {
                    (name(method, url), "was still open, and was taken for a long poll")
                }
                Awaited::Polling { method, url } => (name(method, url), "was called over and over"),
                Awaited::Calm => (format!("the page of `{id}`"), "never settled"),
                _ => continue,
            };
            let note = format!("{what} {why}; `{id}` went on at step {} without it", trace.number);
            notes.entry(what).or_insert(note);
        }
    }
    notes.into_values().take(MOST_NOTES)
}

fn name(method: &str, url: &str) -> String {
    format!("{method} {}", excerpt(url.split('?').next().unwrap_or(url), 200))
}
