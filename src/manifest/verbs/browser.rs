//! The verbs that a browser takes.

use super::{Addition, Read, Verb, read_status};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, FLAG, TEMPLATE, TEXT, VALUE, VARIABLE, YES};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::manifest::target::TARGET;
use crate::model::browser_step::{Action, Assertion, BrowserStep, Dialog, See};
use crate::model::keys;
use crate::model::target::Target;
use crate::model::template::Template;
use crate::model::text::Text;

pub const VERBS: &[Verb] = &[
    action("open", "Go to a page", |own, _| own.may(Edit::Aim).one(&TEMPLATE).map(Action::Open)),
    action("reload", "Load the page again", |own, _| own.one(&YES).map(|()| Action::Reload)),
    action("back", "Go back", |own, _| own.one(&YES).map(|()| Action::Back)),
    action("click", "Click", |own, _| aim(own).map(Action::Click)),
    action("double_click", "Click twice", |own, _| aim(own).map(Action::DoubleClick)),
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
    action("download", "Click, and save the file", |own, table| {
        let link = aim(own);
        let path = table.key("to").required().one(&TEMPLATE);
        Some(Action::Download(link?, path?))
    }),
    assertion("see", "Something visible must match", read_see),
    assertion("not_see", "Nothing visible may match, once the page has settled", |own, _| {
        own.one(&TARGET).map(Assertion::NotSee)
    }),
    assertion("url", "The page's address", |own, _| own.one(&TEXT).map(Assertion::Url)),
    assertion("title", "The page's title", |own, _| own.one(&TEXT).map(Assertion::Title)),
];

const CHORD: Shape<Template> = Shape { read: read_chord, schema: schema::scalar };

const ANSWERS: [(&str, bool); 2] = [("accept", true), ("dismiss", false)];
const ANSWER: Shape<bool> = Shape { read: |node| node.choice(&ANSWERS), schema: || schema::choice(&ANSWERS) };

/// A field's content is compared whole, and may be empty.
const CONTENT: Shape<Text> = Shape {
    read: |node| if node.is_table() { shapes::read_text(node) } else { node.template().map(Text::Equals) },
    schema: TEXT.schema,
};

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
    let status = read_status(table, "The status that the next page must answer with");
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

fn read_see(own: Key, table: &Table) -> Option<Assertion> {
    let unless_none = Edit::AddIf(|count, _| count != 0);
    // Beside an agreed `save`, it would save something else.
    let unless_saving = Edit::AddIf(|_, agreed| agreed.get("save").is_none());
    let target = own.one(&TARGET);
    let count = table.key("count").may(unless_none).one(&shapes::number::<_, 0, 1_000_000>());
    let text = table.key("text").may(Edit::Add).one(&TEXT);
    let value = table.key("value").may(Edit::Add).one(&CONTENT);
    let checked = table.key("checked").may(Edit::Add).one(&FLAG);
    let enabled = table.key("enabled").may(Edit::Add).one(&FLAG);
    let save = table.key("save").about("A variable for its text").may(Edit::Add).one(&VARIABLE);
    let attribute =
        table.key("attribute").about("What to `save` in place of its text").may(unless_saving).one(&TEMPLATE);
    let see = See { target: target?, count, text, value, checked, enabled, save, attribute };

    if see.needs_single_match() && count.is_some_and(|count| count != 1) {
        let help = "add `nth` to the target, or check the count in a step of its own";
        return table.node.refuse("`text`, `value`, `checked`, `enabled` and `save` need a single match", Some(help));
    }
    if see.attribute.is_some() && !table.node.has("save") {
        return table.node.refuse("`attribute` says what to `save`, and `save` is missing", None);
    }
    if see.target.is_on_every_page() && see.text.is_none() && see.save.is_none() {
        let help = "name something that the feature shows";
        return table.refuse("see", "this target matches anything: every page has it", Some(help));
    }
    Some(Assertion::See(Box::new(see)))
}
