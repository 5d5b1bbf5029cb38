//! The action `drag`.

use serde_json::{Value, json};

use super::attempt::Attempt;
use super::input;
use super::look::Deadline;
use super::transport::{Input, Point};
use crate::model::failure::RunError;

pub async fn drag(mut from: Attempt<'_>, mut to: Attempt<'_>) -> Result<(), RunError> {
    let page = from.page;
    to.ready().await?;
    loop {
        let start = from.ready().await?;
        // Libraries start a drag only once the pointer has moved a few pixels.
        let nudge = |by: f64| Input::Move(Point { x: start.point.x + by, y: start.point.y + by });
        if from.press(&start, &[Input::Press, nudge(4.0), nudge(8.0)]).await? {
            page.call::<()>(start.sight.frame(), "pickUp", Value::Null).await?;
            break;
        }
        input::send(page, &[Input::Release]).await?;
        from.try_again()?;
    }
    to.deadline = Deadline::new(to.deadline.limit);
    let end = to.ready().await?;
    // A drop needs a move over its target after the one that entered it.
    let near = Point { x: end.point.x - 1.0, ..end.point };
    for (point, is_last) in [(near, false), (end.point, false), (near, true)] {
        input::send(page, &[Input::Move(point)]).await?;
        page.call::<()>(end.sight.frame(), "carry", json!(is_last)).await?;
    }
    to.press(&end, &[Input::Release]).await.map(drop)
}
