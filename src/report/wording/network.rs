//! The words for the failures of `stub` and `request`.

use super::mismatch;
use crate::model::failure::NetworkFailure;
use crate::sys::text::{plural, quote};

pub fn failure(failure: &NetworkFailure) -> String {
    match failure {
        NetworkFailure::NeverHit { pattern, others, .. } => {
            mismatch("nothing hit this stub", format!("a request to {}", quote(pattern)), only(others))
        }
        NetworkFailure::WrongCount { pattern, expected, seen, others, .. } => {
            let expected = expected.map_or("a request".into(), |count| plural(count, "request"));
            let summary = format!("the last action made {} to {}", plural(*seen, "request"), quote(pattern));
            mismatch(summary, expected, if *seen == 0 { only(others) } else { plural(*seen, "request") })
        }
        NetworkFailure::WrongStatus { pattern, expected, seen } => {
            let seen = seen.map_or("no answer".into(), |status| status.to_string());
            mismatch(format!("the request to {} was not answered as expected", quote(pattern)), expected, seen)
        }
        NetworkFailure::WrongBody { pattern, cause } => format!("in what was sent to {}, {cause}", quote(pattern)),
    }
}

fn only(others: &[String]) -> String {
    if others.is_empty() { "none at all".into() } else { format!("only {}", others.join(", ")) }
}
