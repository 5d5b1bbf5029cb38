//! The verbs that start a program on a terminal, and wait for its end.

use super::{Addition, Read, Verb};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, TEMPLATE};
use crate::manifest::table::{Key, Shape, Table};
use crate::model::step::Kind;
use crate::model::terminal_step::TerminalStep;
use crate::sys::process::terminal::Size;

pub const VERBS: &[Verb] = &[
    Verb {
        name: "terminal",
        about: "Run a command on a terminal, for `type`, `press`, `see` and `not_see`",
        addition: Addition::Held,
        read: Read::Other(read_start),
    },
    Verb {
        name: "exited",
        about: "Wait for the terminal's program to end with this status",
        addition: Addition::Free,
        read: Read::Other(|own, _| {
            own.one(&shapes::number::<_, 0, 255>()).map(TerminalStep::Exited).map(Kind::Terminal)
        }),
    },
];

const SIZE: Shape<Size> = Shape { read: read_size, schema: schema::string };
const USUAL_SIZE: Size = Size { columns: 100, rows: 30 };

fn read_start(own: Key, table: &Table) -> Option<Kind> {
    let command = own.one(&TEMPLATE);
    let place = shapes::read_place(table);
    let size = table.key("size").about("Columns and rows. Default: \"100x30\"").one(&SIZE).unwrap_or(USUAL_SIZE);
    Some(Kind::Terminal(TerminalStep::Start { command: command?, place, size }))
}

fn read_size(node: Node) -> Option<Size> {
    let length = |text: &str| text.parse().ok().filter(|length| (2..=500).contains(length));
    let size = node
        .str()?
        .split_once('x')
        .and_then(|(columns, rows)| Some(Size { columns: length(columns)?, rows: length(rows)? }));
    size.or_else(|| node.refuse("`size` takes columns and rows, each from 2 to 500", Some("write \"80x24\"")))
}
