//! The verb that waits for a mail.

use super::{Addition, Read, Verb, content};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, TEXT};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::model::mail_step::{MailCapture, MailStep};
use crate::model::step::Kind;
use crate::model::template::Template;

pub const VERBS: &[Verb] = &[Verb {
    name: "mail",
    about: "Wait for a mail to this address",
    addition: Addition::Free,
    read: Read::Other(read_mail),
}];

const ADDRESS: Shape<Template> = Shape { read: read_address, schema: schema::string };

const CAPTURE: Shape<(String, MailCapture)> = Shape {
    read: read_capture,
    schema: || {
        let pattern = schema::of_table(|table| table.key("matches").required().one(&shapes::VALUE));
        schema::any_of([schema::of_table(read_link), pattern])
    },
};

fn read_mail(own: Key, table: &Table) -> Option<Kind> {
    let to = own.one(&ADDRESS);
    let subject = table.key("subject").may(Edit::Add).one(&TEXT);
    let contains = content::read_texts(table, "contains");
    let not_contains = content::read_texts(table, "not_contains");
    let save = table.key("save").about("Variables for later steps").may(Edit::AddEntries).map(&CAPTURE);
    Some(Kind::Mail(Box::new(MailStep { to: to?, subject, contains, not_contains, save })))
}

fn read_address(node: Node) -> Option<Template> {
    let address = node.filled_template()?;
    let is_bare = |address: String| address.contains('@') && !address.contains([' ', ',', '<']);
    if address.constant().is_none_or(is_bare) {
        return Some(address);
    }
    node.refuse(
        "`mail` takes one address, such as \"ann@example.com\"",
        Some("what it says goes in `subject` or `contains`"),
    )
}

fn read_capture(entry: Node) -> Option<(String, MailCapture)> {
    let capture = if entry.has("link") {
        entry.table(read_link)
    } else if entry.has("matches") {
        shapes::read_text(entry).map(MailCapture::Match)
    } else {
        entry.refuse("from a mail, `save` takes `{ link = \"its text\" }` or `{ matches = … }`", None)
    };
    Some((shapes::variable_name(entry, entry.key)?, capture?))
}

fn read_link(table: &Table) -> Option<MailCapture> {
    table.key("link").about("Part of a link's text, or of its address").required().one(&TEXT).map(MailCapture::Link)
}
