//! Keys on a terminal are actions.

use super::{findings, written_later};
use crate::harness::path;

#[test]
fn a_sight_has_to_depend_on_the_keys_before_it() {
    let ending_in = |sight: &str| {
        let steps = format!(
            "[{{ terminal = 'seq 1; while read line; do seq 2 2; done' }}, {{ press = 'Enter' }}, {{ see = '{sight}' }},
              {{ press = 'Control+d' }}, {{ exited = 0 }}]"
        );
        written_later(&path("it", "", &steps)).gate(&[])
    };
    assert_eq!(findings(&ending_in("2").exits(0), "it"), "idle 2 caught, idle 4 caught");
    assert!(findings(&ending_in("1").exits(1), "it").starts_with("idle 2 missed"));
}
