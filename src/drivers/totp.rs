//! Makes a one-time code that will still hold when it has been typed.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::values::Values;
use crate::model::failure::{Failure, InputFailure};
use crate::model::totp::{self, TotpStep};

const LEAST_LIFE: Duration = Duration::from_secs(5);

pub async fn code(step: &TotpStep, values: Values<'_>) -> Result<Value, Failure> {
    let generator = totp::generator(&values.string(&step.secret)?);
    let generator = generator.map_err(|why| InputFailure::BadTotpSecret { why: why.into() })?;
    loop {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        match wait_for_the_next(now, generator.step()) {
            Some(wait) => tokio::time::sleep(wait).await,
            None => return Ok(generator.generate(now.as_secs()).to_string().into()),
        }
    }
}

/// `period` is in seconds.
fn wait_for_the_next(now: Duration, period: u64) -> Option<Duration> {
    let end = Duration::from_secs((now.as_secs() / period + 1) * period);
    let life = end.saturating_sub(now);
    (life < LEAST_LIFE.min(Duration::from_secs(period) / 2)).then_some(life)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_not_given_in_its_last_seconds() {
        for (now, period, wait) in [(60, 30, None), (85, 30, None), (86, 30, Some(4)), (8, 4, None), (11, 4, Some(1))] {
            assert_eq!(wait_for_the_next(Duration::from_secs(now), period), wait.map(Duration::from_secs), "{now}");
        }
    }
}
