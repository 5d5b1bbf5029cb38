//! The action `drag`.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::attempt::{Attempt, Ready};
use super::input;
use super::look::Deadline;
use super::page::Page;
use super::transport::{Input, Point};
use crate::model::failure::RunError;

/// Some lists tell a drag from a click by how long the button is held first. Half a second would be a long press.
const HOLD: Duration = Duration::from_millis(300);
/// Some only look at where the pointer is a few times a second.
const HOVER: Duration = Duration::from_millis(70);
/// In pixels.
const PAST_THE_MIDDLE: f64 = 1.5;

pub async fn drag(mut from: Attempt<'_>, mut to: Attempt<'_>) -> Result<(), RunError> {
    let page = from.page;
    to.ready().await?;
    let origin = loop {
        let start = from.ready().await?;
        if from.press(&start, &[Input::Press]).await? {
            lift(page, &start).await?;
            break start.point;
        }
        input::send(page, &[Input::Release]).await?;
        from.try_again()?;
    };
    to.deadline = Deadline::new(to.deadline.limit);
    let mut end = to.ready().await?;
    end.point = just_past(end.point, origin);
    // A drop needs a move over its target after the one that entered it.
    for (aside, is_last) in [(0.0, false), (1.0, false), (0.0, true)] {
        let point = Point { x: end.point.x - aside, ..end.point };
        input::send(page, &[Input::Move(point)]).await?;
        let inner = Point { x: point.x - end.offset.x, y: point.y - end.offset.y };
        page.call::<()>(end.sight.frame(), "carry", json!({ "point": inner, "isLast": is_last })).await?;
        if !is_last {
            sleep(HOVER).await;
        }
    }
    to.press(&end, &[Input::Release]).await.map(drop)
}

async fn lift(page: &Page, start: &Ready) -> Result<(), RunError> {
    sleep(HOLD).await;
    // Libraries start a drag only once the pointer has moved a few pixels.
    let nudge = |by: f64| Input::Move(Point { x: start.point.x + by, y: start.point.y + by });
    input::send(page, &[nudge(4.0), nudge(8.0)]).await?;
    page.call::<()>(start.sight.frame(), "pickUp", Value::Null).await?;
    sleep(HOVER).await;
    Ok(())
}

/// A list puts an item before or after the one that it is dropped on, by which half the pointer is in.
fn just_past(middle: Point, origin: Point) -> Point {
    let across = middle.x - origin.x;
    let down = middle.y - origin.y;
    if down.abs() >= across.abs() {
        Point { y: middle.y + PAST_THE_MIDDLE.copysign(down), ..middle }
    } else {
        Point { x: middle.x + PAST_THE_MIDDLE.copysign(across), ..middle }
    }
}
