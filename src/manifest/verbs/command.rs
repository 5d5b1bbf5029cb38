//! The verbs that run a command, read a file or restart a service.

use super::content::{self, SAVE_FROM_OUTPUT};
use super::{Addition, Read, Verb};
use crate::manifest::shapes::{self, FLAG, NAME, TEMPLATE, VALUE};
use crate::manifest::table::{Edit, Key, Table};
use crate::model::command_step::{FileStep, RunStep};
use crate::model::step::Kind;

pub const VERBS: &[Verb] = &[
    Verb { name: "run", about: "Run a command", addition: Addition::IfItOnlyReads, read: Read::Other(read_run) },
    Verb { name: "file", about: "Check a file", addition: Addition::Free, read: Read::Other(read_file) },
    Verb {
        name: "restart",
        about: "Stop and start a service",
        addition: Addition::Free,
        read: Read::Other(|own, _| own.one(&NAME).map(Kind::Restart)),
    },
];

fn read_run(own: Key, table: &Table) -> Option<Kind> {
    let if_it_is_the_default = Edit::AddIf(|exit, _| exit == 0);
    let command = own.one(&TEMPLATE);
    let stdin = table.key("stdin").one(&VALUE);
    let place = shapes::read_place(table);
    let exit = table.key("exit").about("Default: 0").may(if_it_is_the_default).one(&shapes::number::<_, 0, 255>());
    let stdout = content::read_output(table, "stdout");
    let stderr = content::read_texts(table, "stderr");
    let save = content::read_save(table, &SAVE_FROM_OUTPUT, &stdout);
    Some(Kind::Run(Box::new(RunStep { command: command?, stdin, place, exit, stdout, stderr, save })))
}

fn read_file(own: Key, table: &Table) -> Option<Kind> {
    let path = own.one(&TEMPLATE);
    let content = content::read_output(table, "contains");
    let absent = table.key("absent").one(&FLAG).unwrap_or(false);
    if absent && !content.is_empty() {
        return table.node.refuse("a file that is `absent` has no content to check", None);
    }
    Some(Kind::File(FileStep { path: path?, absent, content }))
}
