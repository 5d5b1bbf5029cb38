//! The verbs that a browser takes.

use super::see::read_see;
use super::{Addition, Read, STATUS, Verb, read_status};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{FLAG, TEMPLATE, TEXT, VALUE, WHOLE_TEXT, YES};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::manifest::target::TARGET;
use crate::model::browser_step::{Action, Assertion, BrowserStep, Click, Dialog};
use crate::model::keys;
use crate::model::target::Target;
use crate::model::template::Template;

pub const VERBS: &[Verb] = &[
    action("open", "Go to a page", |own, _| own.may(Edit::Aim).one(&TEMPLATE).map(Action::Open)),
    action("reload", "Load the page again", |own, _| own.one(&YES).map(|()| Action::Reload)),
    action("back", "Go back", |own, _| own.one(&YES).map(|()| Action::Back)),
    action("forward", "Go forward", |own, _| own.one(&YES).map(|()| Action::Forward)),
    action("click", "Click", |own, table| read_click(own, table, Click::Single)),
    action("double_click", "Click twice", |own, table| read_click(own, table, Click::Double)),
    action("right_click", "Click with the right button", |own, table| read_click(own, table, Click::Right)),
    action("scroll", "Scroll the page, or the target's `in`, until it shows", |own, _| aim(own).map(Action::Scroll)),
    action("hover", "Move the pointer onto", |own, _| aim(own).map(Action::Hover)),
    action("check", "Tick a box", |own, _| Some(Action::Check(aim(own)?, true))),
    action("uncheck", "Clear a box", |own, _| Some(Action::Check(aim(own)?, false))),
    action("fill", "Replace a field's content", |own, table| {
        let field = aim(own);
        let text = table.key("with").required().one(&VALUE);
        Some(Action::Fill(field?, text?))
    }),
    action("type", "Type key by key", |own, _| own.one(&VALUE).map(Action::Type)),
    action("press", "Press a key, such as Enter or Control+a", |own, _| own.one(&CHORD).map(Action::Press)),
    action("select", "Choose from a list", |own, table| {
        let list = aim(own);
        let options = table.key("option").may(Edit::Rename).required().list(&TEXT);
        Some(Action::Select(list?, options))
    }),
    action("upload", "Choose files", |own, table| {
        let input = aim(own);
        let files = table.key("file").required().list(&TEMPLATE);
        Some(Action::Upload(input?, files))
    }),
    action("drag", "Drag one element onto another", |own, table| {
        let from = aim(own);
        let to = aim(table.key("to").required());
        Some(Action::Drag(from?, to?))
    }),
    action("download", "Click, and save the file", read_download),
    assertion("see", "Something visible must match", read_see),
    assertion("not_see", "Nothing visible may match, once the page has settled", |own, _| {
        own.one(&TARGET).map(Assertion::NotSee)
    }),
    assertion("url", "The page's address", |own, _| own.one(&TEXT).map(Assertion::Url)),
    assertion("title", "The page's title", |own, _| own.one(&TEXT).map(Assertion::Title)),
    assertion("reloaded", "Whether the last action loaded a document", |own, _| {
        own.one(&FLAG).map(Assertion::Reloaded)
    }),
    assertion("clipboard", "What the page has copied", |own, _| own.one(&TEXT).map(Assertion::Clipboard)),
];

const CHORD: Shape<Template> = Shape { read: read_chord, schema: schema::scalar };

const ANSWERS: [(&str, bool); 2] = [("accept", true), ("dismiss", false)];
const ANSWER: Shape<bool> = Shape { read: |node| node.choice(&ANSWERS), schema: || schema::choice(&ANSWERS) };

const MODIFIERS: Shape<Vec<keys::Key>> = Shape { read: read_modifiers, schema: schema::string };

const fn action(name: &'static str, about: &'static str, read: fn(Key, &Table) -> Option<Action>) -> Verb {
    Verb { name, about, addition: Addition::InTheBrowser, read: Read::Action(read) }
}

const fn assertion(name: &'static str, about: &'static str, read: fn(Key, &Table) -> Option<Assertion>) -> Verb {
    Verb { name, about, addition: Addition::InTheBrowser, read: Read::Assertion(read) }
}

/// The target of an action.
fn aim(key: Key) -> Option<Target> {
    key.may(Edit::Aim).one(&TARGET)
}

/// The keys that any action takes.
pub fn with_consequences(action: Option<Action>, table: &Table) -> Option<BrowserStep> {
    let status = read_status(table, "The status that the next page must answer with", &STATUS);
    let accept = table.key("dialog").about("A dialog must open").may(Edit::Add).one(&ANSWER);
    let answer = table.key("answer").about("What to type into a prompt").one(&VALUE);
    if answer.is_some() && accept != Some(true) {
        return table.node.refuse("`answer` needs `dialog = \"accept\"`", None);
    }
    Some(BrowserStep::Act { action: action?, status, dialog: accept.map(|accept| Dialog { accept, answer }) })
}

/// The key that any assertion takes.
pub fn with_lifespan(assertion: Option<Assertion>, table: &Table) -> Option<BrowserStep> {
    let is_fleeting = table.key("fleeting").about("It need not last, and then proves nothing").one(&FLAG);
    Some(BrowserStep::Assert { assertion: assertion?, is_fleeting: is_fleeting.unwrap_or(false) })
}

fn read_chord(node: Node) -> Option<Template> {
    let chord = node.template()?;
    match chord.constant().map(|chord| keys::Key::chord(&chord)) {
        Some(Err(why)) => node.refuse(why, None),
        _ => Some(chord),
    }
}

fn read_click(own: Key, table: &Table, click: Click) -> Option<Action> {
    let target = aim(own);
    let held = table.key("holding").about("Shift, Control, Alt or Meta").list(&MODIFIERS);
    Some(Action::Click(target?, click, held.concat()))
}

fn read_modifiers(node: Node) -> Option<Vec<keys::Key>> {
    keys::Key::modifiers(node.str()?)
        .or_else(|| node.refuse("only Shift, Control, Alt and Meta can be held down", None))
}

fn read_download(own: Key, table: &Table) -> Option<Action> {
    let link = aim(own);
    let to = table.key("to").about("Where to save it").one(&TEMPLATE);
    let name = table.key("name").about("The file name that the page suggests").may(Edit::Add).one(&WHOLE_TEXT);
    if !table.node.has("to") && !table.node.has("name") {
        return table.node.refuse("`to` is missing", Some("say where to save the file, or what `name` it must have"));
    }
    Some(Action::Download { link: link?, to, name })
}
