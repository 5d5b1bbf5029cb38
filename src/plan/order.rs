//! Puts things after what they need.

/// Orders `0..count`, keeping the given order wherever `needs` allows. A cycle is returned as the error,
/// with its first member repeated at the end.
pub fn sort(count: usize, needs: impl Fn(usize) -> Vec<usize>) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Placed,
    }
    let mut states = vec![State::New; count];
    let mut order = Vec::with_capacity(count);
    for root in 0..count {
        if states[root] != State::New {
            continue;
        }
        states[root] = State::Open;
        // An explicit stack, as a chain of needs can be as long as the manifest.
        let mut trail = vec![(root, needs(root).into_iter())];
        while let Some((item, unvisited)) = trail.last_mut() {
            let Some(next) = unvisited.next() else {
                states[*item] = State::Placed;
                order.push(*item);
                trail.pop();
                continue;
            };
            match states[next] {
                State::Placed => {}
                State::Open => {
                    return Err(trail
                        .iter()
                        .map(|(item, _)| *item)
                        .skip_while(|item| *item != next)
                        .chain([next])
                        .collect());
                }
                State::New => {
                    states[next] = State::Open;
                    trail.push((next, needs(next).into_iter()));
                }
            }
        }
    }
    Ok(order)
}

pub fn describe_cycle<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!("a cycle: {}", crate::sys::text::excerpt(&names.collect::<Vec<_>>().join(" → "), 300))
}
