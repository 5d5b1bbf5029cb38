//! The verbs that make a request, and `as`, which says who makes them.

use reqwest::Method;
use reqwest::header::HeaderName;
use serde_json::json;

use super::content::{self, SAVE_FROM_RESPONSE, header_name};
use super::{Addition, Read, STATUS, Verb, read_status};
use crate::manifest::reader::Node;
use crate::manifest::schema;
use crate::manifest::shapes::{self, FLAG, TEMPLATE, VALUE, YES};
use crate::manifest::table::{Edit, Key, Shape, Table};
use crate::model::content::Capture;
use crate::model::http_step::{Body, FormPart, HttpStep};
use crate::model::statuses::Statuses;
use crate::model::step::Kind;
use crate::model::template::Template;
use crate::model::text::Text;

pub const VERBS: &[Verb] = &[
    Verb {
        addition: Addition::IfItAsserts,
        ..verb("get", "Make a GET request", |own, table| read_request(Method::GET, own, table))
    },
    Verb {
        addition: Addition::IfItAsserts,
        ..verb("head", "Make a HEAD request", |own, table| read_request(Method::HEAD, own, table))
    },
    Verb {
        addition: Addition::IfItAsserts,
        ..verb("options", "Make an OPTIONS request", |own, table| read_request(Method::OPTIONS, own, table))
    },
    verb("post", "Make a POST request", |own, table| read_request(Method::POST, own, table)),
    verb("put", "Make a PUT request", |own, table| read_request(Method::PUT, own, table)),
    verb("patch", "Make a PATCH request", |own, table| read_request(Method::PATCH, own, table)),
    verb("delete", "Make a DELETE request", |own, table| read_request(Method::DELETE, own, table)),
    verb("as", "Go on as another person", |own, table| {
        let person = own.one(&TEMPLATE);
        let headers = table.key("headers").about("Their defaults for HTTP steps").map(&HEADER);
        let basic_auth = table.key("basic_auth").about("For their HTTP steps and their browser").one(&CREDENTIALS);
        Some(Kind::As { person: person?, headers, basic_auth })
    }),
];

pub const HEADER: Shape<(HeaderName, Template)> =
    Shape { read: |entry| Some((header_name(entry, entry.key)?, entry.template()?)), schema: schema::scalar };

const EXPECTED_HEADER: Shape<(HeaderName, Option<Text>)> = Shape {
    read: read_expected_header,
    schema: || schema::any_of([schema::reference("text"), schema::of_table(read_absent)]),
};

/// `"user:password"`, a list of the two, or a table.
const CREDENTIALS: Shape<Template> = Shape {
    read: read_credentials,
    schema: || schema::any_of([schema::one_or_list(&schema::scalar()), schema::of_table(read_credentials_table)]),
};

const JSON: Shape<Body> = Shape { read: |node| node.data().map(Body::Json), schema: || json!({}) };

const FORM: Shape<Body> = Shape {
    read: |node| Some(Body::Form(read_fields(node, VALUE.read))),
    schema: || schema::map(&schema::one_or_list(&schema::scalar())),
};

const MULTIPART: Shape<Body> = Shape {
    read: |node| Some(Body::Multipart(read_fields(node, read_part))),
    schema: || schema::map(&schema::one_or_list(&schema::any_of([schema::scalar(), schema::of_table(read_file_part)]))),
};

const PLAIN_BODY: Shape<Body> = Shape { read: |node| node.template().map(Body::Text), schema: schema::scalar };

const STATUSES: Shape<Statuses> = Shape {
    read: read_statuses,
    schema: || schema::one_or_list(&schema::any_of([(STATUS.schema)(), schema::choice(CLASSES)])),
};

const CLASSES: &[(&str, u16)] = &[("2xx", 2), ("3xx", 3), ("4xx", 4), ("5xx", 5)];

const fn verb(name: &'static str, about: &'static str, read: fn(Key, &Table) -> Option<Kind>) -> Verb {
    Verb { name, about, addition: Addition::Held, read: Read::Other(read) }
}

fn read_request(method: Method, own: Key, table: &Table) -> Option<Kind> {
    let url = own.one(&TEMPLATE);
    let body = read_body(table);
    let headers = table.key("headers").map(&HEADER);
    let basic_auth = table.key("basic_auth").one(&CREDENTIALS);
    let status =
        read_status(table, r#"A number, a class such as "4xx", or a list of those. Default: any 2xx"#, &STATUSES);
    let output = content::read_output(table, "contains");
    let expect_headers = table.key("expect_headers").may(Edit::AddEntries).filled().map(&EXPECTED_HEADER);
    let save = content::read_save(table, &SAVE_FROM_RESPONSE, &output);
    let poll =
        table.key("poll").about("Repeat a `get`, `head` or `options` until it holds").one(&FLAG).unwrap_or(false);
    if poll && !method.is_safe() {
        let message = "only a `get`, `head` or `options` can `poll`: repeating this request would change what it tests";
        return table.refuse(&method.as_str().to_lowercase(), message, None);
    }
    let saves_from_the_body = save.iter().any(|(_, capture)| !matches!(capture, Capture::Header(_)));
    if method == Method::HEAD && (!output.is_empty() || saves_from_the_body) {
        return table.refuse("head", "the answer to a `head` has no body", Some("use `expect_headers`, or `get`"));
    }
    let step = HttpStep { method, url: url?, body, headers, basic_auth, status, output, expect_headers, save, poll };
    Some(Kind::Http(Box::new(step)))
}

fn read_statuses(node: Node) -> Option<Statuses> {
    let mut choices = node.items().into_iter().map(read_status_or_class).collect::<Option<Vec<_>>>()?;
    match choices.len() {
        0 => node.refuse("`status` is empty", None),
        1 => choices.pop(),
        _ => Some(Statuses::AnyOf(choices)),
    }
}

fn read_status_or_class(node: Node) -> Option<Statuses> {
    if node.is_string() {
        node.choice(CLASSES).map(|first_digit| Statuses::Class { first_digit })
    } else {
        (STATUS.read)(node).map(Statuses::Exactly)
    }
}

fn read_body(table: &Table) -> Option<Body> {
    let kinds = [("json", &JSON), ("form", &FORM), ("multipart", &MULTIPART), ("body", &PLAIN_BODY)];
    let bodies = kinds.map(|(name, shape)| table.key(name).one(shape));
    let mut given = kinds.into_iter().filter_map(|(name, _)| table.peek(name));
    if let (Some(first), Some(second)) = (given.next(), given.next()) {
        return second.refuse(format!("a request has one body, and this one already has `{}`", first.key), None);
    }
    bodies.into_iter().flatten().next()
}

/// A list repeats its field, as a group of checkboxes does.
fn read_fields<T>(form: Node, read: fn(Node) -> Option<T>) -> Vec<(String, T)> {
    let fields = form.entries().into_iter().flat_map(Node::items);
    fields.filter_map(|field| Some((field.key.to_owned(), read(field)?))).collect()
}

fn read_part(node: Node) -> Option<FormPart> {
    if node.is_table() { node.table(read_file_part) } else { node.template().map(FormPart::Text) }
}

fn read_file_part(table: &Table) -> Option<FormPart> {
    table.key("file").required().one(&TEMPLATE).map(FormPart::File)
}

fn read_expected_header(entry: Node) -> Option<(HeaderName, Option<Text>)> {
    let expected =
        if entry.has("absent") { entry.table(read_absent).map(|()| None) } else { shapes::read_text(entry).map(Some) };
    Some((header_name(entry, entry.key)?, expected?))
}

pub fn read_absent(table: &Table) -> Option<()> {
    table.key("absent").required().one(&YES)
}

fn read_credentials(node: Node) -> Option<Template> {
    match node.items()[..] {
        [user, password] => join_credentials(user.template(), password.template()),
        _ if node.is_table() => node.table(read_credentials_table),
        _ => node.filled_template(),
    }
}

fn read_credentials_table(table: &Table) -> Option<Template> {
    let names = ["user", "username"].map(|name| table.key(name).one(&VALUE));
    let password = table.key("password").required().one(&VALUE);
    if table.node.has("user") == table.node.has("username") {
        return table.node.refuse("`basic_auth` takes one `user`, beside its `password`", None);
    }
    join_credentials(names.into_iter().flatten().next(), password)
}

fn join_credentials(user: Option<Template>, password: Option<Template>) -> Option<Template> {
    Some(Template::new(format!("{}:{}", user?.as_str(), password?.as_str())))
}
