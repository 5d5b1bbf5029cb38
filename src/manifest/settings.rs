//! The `[settings]` and `[autonomy]` tables.

use std::time::Duration;

use super::reader::{self, Node};
use super::source::{Problems, Source};

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long a step waits.
    pub timeout: Duration,
    pub parallel: bool,
    pub require_browser: bool,
    pub browser: BrowserKind,
    pub viewport: Viewport,
    pub protect: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum BrowserKind {
    #[value(alias = "chrome")]
    Chromium,
    Firefox,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            parallel: false,
            require_browser: false,
            browser: BrowserKind::Chromium,
            viewport: Viewport { width: 1280, height: 720 },
            protect: vec![],
        }
    }
}

impl Settings {
    pub fn read(node: Node) -> Option<Self> {
        let usual = Self::default();
        let browsers =
            [("chromium", BrowserKind::Chromium), ("chrome", BrowserKind::Chromium), ("firefox", BrowserKind::Firefox)];
        node.table(|table| {
            Some(Self {
                timeout: table.read("timeout", Node::duration).unwrap_or(usual.timeout),
                parallel: table.read("parallel", Node::flag).unwrap_or(usual.parallel),
                require_browser: table.read("require", read_require).unwrap_or(usual.require_browser),
                browser: table.read("browser", |node| node.choice(&browsers)).unwrap_or(usual.browser),
                viewport: table.read("viewport", Viewport::read).unwrap_or(usual.viewport),
                protect: table.list("protect", read_glob),
            })
        })
    }
}

impl Viewport {
    /// `"390x844"`, `[390, 844]` or `{ width = 390, height = 844 }`.
    fn read(node: Node) -> Option<Self> {
        const PIXELS: std::ops::RangeInclusive<i64> = 100..=10_000;
        let side = |node: Node| node.number(PIXELS);
        let (width, height) = match node.items()[..] {
            [width, height] => side(width).zip(side(height)),
            _ if node.is_table() => node.table(|table| table.require("width", side).zip(table.require("height", side))),
            _ => {
                let side =
                    |text: &str| text.trim().parse().ok().filter(|pixels: &u32| PIXELS.contains(&i64::from(*pixels)));
                let sides =
                    node.str()?.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
                sides.or_else(|| {
                    node.refuse("`viewport` is a size such as \"1280x720\", from 100 to 10000 pixels a side", None)
                })
            }
        }?;
        Some(Self { width, height })
    }
}

/// Whether only a browser path counts as proof.
pub fn read_require(node: Node) -> Option<bool> {
    node.choice(&[("browser", true), ("any", false)])
}

pub fn read_glob(node: Node) -> Option<String> {
    let glob = node.string()?;
    match globset::Glob::new(&glob) {
        Ok(_) => Some(glob),
        Err(error) => node.refuse(format!("this is not a glob: {}", error.kind()), None),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Autonomy {
    pub goal: Option<String>,
    pub effort: Option<Effort>,
    /// Patterns of commands that an agent may not run.
    pub gated: Vec<String>,
    /// A command that gets each report on stdin.
    pub notify: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub name: &'static str,
    /// The longest that one cycle may take.
    pub ceiling: Duration,
    /// The tool calls between two recitations of the goal.
    pub calls: u64,
}

const fn effort(name: &'static str, minutes: u64, calls: u64) -> Effort {
    Effort { name, ceiling: Duration::from_mins(minutes), calls }
}

const EFFORTS: [Effort; 5] = [
    effort("economy", 30, 25),
    effort("power", 120, 50),
    effort("turbo", 240, 100),
    effort("long", 480, 100),
    effort("marathon", 1440, 100),
];

impl Autonomy {
    pub fn read(node: Node) -> Option<Self> {
        node.table(|table| {
            Some(Self {
                goal: table.read("goal", Node::string),
                effort: table.read("effort", |node| node.choice(&EFFORTS.map(|effort| (effort.name, effort)))),
                gated: table.list("gated", Node::string),
                notify: table.read("notify", Node::string),
            })
        })
    }

    /// Reads this table, whatever is wrong with the others.
    pub fn alone(source: &Source) -> Option<Self> {
        reader::document(source, &Problems::default(), |top| top.read("autonomy", Self::read))?
    }

    pub fn effort(&self) -> Effort {
        self.effort.unwrap_or(EFFORTS[1])
    }
}
