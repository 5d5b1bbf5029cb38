//! Browser steps against small pages, over each transport and in each browser.

/// Makes a test for each engine out of a function that adds pages and paths to a `Site`.
macro_rules! in_every_engine {
    ($cases:ident) => {
        in_every_engine!($cases: devtools DevTools, bidi Bidi, firefox Firefox);
    };
    ($cases:ident: $($test:ident $engine:ident),+) => {
        mod $cases {
            use crate::browser::site::{Engine, Site};
            $(
                #[test]
                fn $test() {
                    let mut site = Site::new(Engine::$engine);
                    super::$cases(&mut site);
                    site.judge(&[]);
                }
            )+
        }
    };
}

mod addresses;
mod clock;
mod departures;
mod drivers;
mod explanations;
mod faults;
mod forms;
mod frames;
mod gestures;
mod grid;
mod large_pages;
mod lasting;
mod navigation;
mod network;
mod once;
mod pointer;
mod readable;
mod reading;
mod rest;
mod secrets;
mod settling;
mod silence;
pub mod site;
mod source_maps;
mod state;
mod surroundings;
mod targets;
mod traits;
mod verbose;
mod widgets;
