//! Every failure, beside its words. After a change, `cargo insta review` or `INSTA_UPDATE=always` updates them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::model::content::JsonType;
use crate::model::failure::*;
use crate::model::page::{Element, ElementState, Found, Miss, NoDocument, Obstacle};
use crate::model::statuses::Statuses;
use crate::model::target::Query;
use crate::model::text::{Pattern, TextFlaw};
use crate::sys::process::Exit;

const LIMIT: Duration = Duration::from_secs(5);

fn plain(text: &str) -> Wanted {
    Wanted::Plain(text.into())
}

fn pattern() -> Wanted {
    Wanted::Matches(Pattern::new(r"No\. \d+".into()).unwrap())
}

fn button(row: &str) -> Element {
    Element { tag: "<button>".into(), text: "Remove".into(), row: Some(row.into()), target: None }
}

fn several() -> Found {
    Found { count: 7, elements: vec![button("Milk"), button("Eggs")], miss: None }
}

fn all<T: Into<Failure>>(failures: impl IntoIterator<Item = T>) -> Vec<Failure> {
    failures.into_iter().map(Into::into).collect()
}

fn input() -> Vec<Failure> {
    use InputFailure::*;
    all([
        NoTemporaryFolder { why: "No space left on device".into() },
        LaterService { variable: "api.url".into() },
        NotSet { variable: "TOKEN".into() },
        NeverSaved { variable: "id".into() },
        Expectation(TextFlaw::Empty),
        Expectation(TextFlaw::BadPattern("unclosed group".into())),
        Expectation(TextFlaw::MatchesAnything),
        BadAddress { address: "http://".into(), why: "empty host".into() },
        BadScheme { address: "data:,Paid".into() },
        BadQuery { query: "$.a b".into(), why: "parser error".into() },
        BadBound { bound: "many".into() },
        BadTotpSecret { why: "it is empty".into() },
        NoSuchDay { variable: "today+9999999".into() },
        BadHeader { name: "x-token".into() },
        BadKeys { why: "unknown key \"Entr\"; did you mean `Enter`?".into() },
        BadCommand { why: "the command cannot be read as bash: unterminated quote".into() },
        BadClock { written: "tomorrow".into() },
        BadCookie { name: "plan".into() },
        OtherCredentials { person: "ann".into() },
        NoFolder("/shop/api".into()),
        NoUpload("/shop/a.png".into()),
        UnreadableUpload { path: "/shop/a.png".into(), why: "Permission denied".into() },
        LargeUpload("/shop/a.iso".into()),
    ])
}

fn actions() -> Vec<Failure> {
    let within = Some(Target::Words(plain("Milk")));
    let query = Query { role: Some("button".into()), name: Some(plain("Remove")), within, ..Query::default() };
    let obstructed = |obstacle| Hindrance::Obstructed { element: Some(button("Milk")), obstacle };
    let hindrances = [
        ("click", Hindrance::NoDocument(NoDocument::BeingReplaced)),
        ("click", Hindrance::NoDocument(NoDocument::AwaitsStylesheets)),
        ("click", Hindrance::NoDocument(NoDocument::EmptyFrame)),
        ("double_click", Hindrance::NoMatch(Found { miss: Some(Miss::Unsuited), ..Found::default() })),
        ("hover", Hindrance::SeveralMatches(several())),
        ("click", obstructed(Obstacle::Disabled)),
        ("click", obstructed(Obstacle::Moving)),
        ("drop", obstructed(Obstacle::Unreachable)),
        ("fill", obstructed(Obstacle::Readonly)),
        ("fill", obstructed(Obstacle::Unsuitable)),
        ("click", obstructed(Obstacle::Covered { by: "<div id=cookies>".into() })),
        ("select", obstructed(Obstacle::NoOption { options: vec!["Small".into(), "Large".into()] })),
        ("drag", Hindrance::Restless),
        ("check", Hindrance::Unchanged { checked: true }),
        ("fill", Hindrance::Rejected { value: "tomorrow".into() }),
        ("fill", Hindrance::Unfocused),
        ("fill", Hindrance::OutOfReach { value: "75".into(), nearest: "70".into() }),
        ("upload", Hindrance::NoFileInput),
        ("download", Hindrance::NoDownload),
        ("download", Hindrance::BrokenDownload { how: "cancelled".into() }),
    ];
    all(hindrances.map(|(verb, hindrance)| {
        let target = Target::Query(Box::new(query.clone()));
        PageFailure::CouldNotAct { verb: verb.into(), target, limit: LIMIT, hindrance }
    }))
}

fn assertions() -> Vec<Failure> {
    let misses = [
        Miss::NoScope,
        Miss::TooFew { count: 2 },
        Miss::Hidden { tag: "<p hidden>".into() },
        Miss::InField { tag: "<input name=note>".into() },
        Miss::Near { text: "Payed".into() },
        Miss::Split,
        Miss::HasFrames,
        Miss::Covered { tag: "h1".into(), by: "div#veil".into() },
        Miss::Faint { tag: "p.note".into() },
        Miss::NotLoaded { tag: "img".into(), source: "/ann.png".into() },
    ];
    let absent =
        misses.map(|miss| Unmet::Count { expected: None, found: Found { miss: Some(miss), ..Found::default() } });
    let frame = Element { tag: "<iframe>".into(), text: String::new(), row: None, target: None };
    let others = [
        Unmet::NoDocument(NoDocument::SeveralFrames(vec![frame.clone(), frame])),
        Unmet::NoDocument(NoDocument::SeveralRows(several().elements)),
        Unmet::Count { expected: Some(2), found: several() },
        Unmet::SeveralMatches(several()),
        Unmet::Text { expected: pattern(), seen: "No. ?".into() },
        Unmet::Value { expected: Wanted::Equals("3".into()), seen: Some("33".into()) },
        Unmet::Value { expected: Wanted::Equals("3".into()), seen: None },
        Unmet::Checked { expected: true, seen: Some(false) },
        Unmet::Checked { expected: true, seen: None },
        Unmet::Enabled { expected: false },
        Unmet::NoAttribute { name: "href".into() },
        Unmet::Attribute { name: "href".into(), expected: Some(Wanted::Equals("/a".into())), seen: None },
        Unmet::Attribute { name: "hidden".into(), expected: None, seen: Some(String::new()) },
        Unmet::Class { expected: plain("on"), seen: "tab once".into() },
        Unmet::Style { name: "font-weight".into(), expected: Wanted::Equals("700".into()), seen: "400".into() },
        Unmet::State { state: ElementState::Focused, expected: true, seen: Some(false) },
        Unmet::State { state: ElementState::Selected, expected: false, seen: None },
        Unmet::TextOfMatch { number: 2, expected: plain("Bo"), seen: "Al".into() },
    ];
    let target = || Target::Words(plain("Paid"));
    let not_seen =
        absent.into_iter().chain(others).map(|unmet| PageFailure::NotSeen { target: target(), limit: LIMIT, unmet });
    let one = Found { count: 1, elements: vec![button("Remove")], miss: None };
    let gone = Unmet::Count { expected: None, found: Found::default() };
    let back = Unmet::Count { expected: Some(0), found: one.clone() };
    let lapsed = [
        (Ender::Refusal, PageFailure::NotSeen { target: target(), limit: LIMIT, unmet: gone }),
        (Ender::Answer, PageFailure::StillThere { target: target(), limit: LIMIT, unmet: back }),
        (Ender::Departure, PageFailure::WrongAddress { expected: plain("/"), seen: "/login".into(), limit: LIMIT }),
        (Ender::Script, PageFailure::WrongTitle { expected: plain("Home"), seen: "Oops".into(), limit: LIMIT }),
    ];
    let lapsed = lapsed.map(|(ender, now)| PageFailure::Lapsed { step: 3, ender, now: Box::new(now) });
    let scoped = Query { text: Some(plain("Paid")), within: Some(Target::Words(plain("Orders"))), ..Query::default() };
    all(not_seen.chain(lapsed).chain([
        PageFailure::NeverInScope { step: 3, target: Target::Query(Box::new(scoped)) },
        PageFailure::StillThere {
            target: target(),
            limit: LIMIT,
            unmet: Unmet::Count { expected: Some(0), found: one },
        },
        PageFailure::WrongAddress { expected: plain("/home"), seen: "http://app/login".into(), limit: LIMIT },
        PageFailure::WrongTitle { expected: plain("Home"), seen: "Sign \"in\"\n".into(), limit: LIMIT },
    ]))
}

fn pages() -> Vec<Failure> {
    use PageFailure::*;
    all([
        WrongStatus { expected: 422, seen: Some(200) },
        WrongStatus { expected: 422, seen: None },
        NoDialog { limit: LIMIT },
        Forbidden(plain("NaN")),
        NoPage { person: "bob".into() },
        NoEarlierPage,
        NoLaterPage,
        StorageNotSet { why: "QuotaExceededError".into() },
        WrongDocument { expected: false },
        WrongDocument { expected: true },
        WrongClipboard { expected: plain("invite-7"), seen: Some("undefined".into()), limit: LIMIT },
        WrongClipboard { expected: plain("invite-7"), seen: None, limit: LIMIT },
        WrongFileName { expected: Wanted::Equals("a.csv".into()), seen: "download".into() },
        CouldNotGo { why: "Cannot navigate to invalid URL".into() },
        NextPageLate { limit: LIMIT },
        StillLoading { limit: LIMIT },
        FilesRefused { why: "it takes one file".into() },
        DownloadNotSaved { path: "/a.csv".into(), why: "Permission denied".into() },
        BadSelector { why: "'##' is not a valid selector".into() },
        Unreadable { why: "TypeError".into() },
        LastTabClosed,
        TooLarge { limit: LIMIT },
        Frozen { limit: LIMIT },
        Crashed,
    ])
}

fn faults() -> Vec<Failure> {
    use Fault::*;
    let url = || "http://app/a".to_owned();
    all([
        RequestUnanswered { method: "POST".into(), url: "http://app/notes".into(), limit: LIMIT },
        Blank { url: "http://app/".into() },
        Exception {
            message: "TypeError: cart is null".into(),
            place: Some("http://app/a.js:3:9".into()),
            original: None,
            stack: vec![],
        },
        PageAnswered { url: url(), status: 404 },
        RequestAnswered { method: "POST".into(), url: url(), status: 500 },
        RequestFailed { method: "GET".into(), url: url(), error: "net::ERR_CONNECTION_REFUSED".into() },
        CodeAnswered { url: url(), status: 404 },
        HtmlForStylesheet { url: url() },
        CodeRefused { url: url() },
        Dialog { kind: "confirm".into(), message: "Sure?".into() },
    ])
}

fn requests() -> Vec<Failure> {
    use ResponseFailure::*;
    let request = |polled_for, cause: ResponseFailure| RequestFailure {
        method: "GET".into(),
        address: "/notes?page=2".into(),
        polled_for,
        cause: cause.into(),
    };
    let responses = [
        WrongStatus { expected: None, seen: 500, body: "no such table".into() },
        WrongHeader { name: "location".into(), expected: Some(plain("/home")), seen: None },
        WrongHeader { name: "server".into(), expected: None, seen: Some("nginx".into()) },
        NoHeaderToSave { name: "etag".into() },
        NotSent { why: "builder error".into() },
        NoAnswer { why: "Connection refused".into() },
        TimedOut { limit: LIMIT },
        BrokeOff { why: "unexpected end of file".into() },
        BadEncoding { encoding: "gzip".into(), why: "invalid gzip header".into() },
        BadRedirect { location: "http://".into() },
        EndlessRedirects { limit: 20 },
    ];
    let polled =
        request(Some(LIMIT), WrongStatus { expected: Some(Statuses::Exactly(200)), seen: 202, body: String::new() });
    all(responses.map(|cause| request(None, cause)).into_iter().chain([polled]))
}

fn network() -> Vec<Failure> {
    use NetworkFailure::*;
    let pattern = || "POST /api/pay".to_owned();
    let lacks = ContentFailure::Lacks { stream: Stream::Body, expected: plain("Milk"), seen: "{}".into() };
    all([
        NeverHit { step: 1, pattern: pattern(), others: vec!["POST /api/v2/pay".into(), "GET /".into()] },
        WrongCount { step: 3, pattern: pattern(), expected: None, seen: 0, others: vec![] },
        WrongCount { step: 3, pattern: pattern(), expected: Some(1), seen: 2, others: vec![] },
        WrongStatus { pattern: pattern(), expected: 201, seen: None },
        WrongBody { pattern: pattern(), cause: lacks.into() },
    ])
}

fn content() -> Vec<Failure> {
    use ContentFailure::*;
    let wrong = |expected, seen| WrongValue { query: "$.id".into(), expected, seen: Json::from(&seen) };
    all([
        Lacks { stream: Stream::Stdout, expected: plain("42"), seen: "142\n".into() },
        Holds { stream: Stream::Stderr, forbidden: plain("warning"), line: "warning: unused".into() },
        TooLarge { stream: Stream::File },
        NotJson { stream: Stream::Body, why: "expected value at line 1 column 1".into(), seen: "<html>".into() },
        NothingSelected { query: "$.id".into(), expected: JsonWish::AnythingToSave, document: "{}".into() },
        wrong(JsonWish::Value(Json::from(&json!(3))), json!("3")),
        wrong(JsonWish::Value(Json::from(&json!(true))), json!({ "a": 1 })),
        wrong(JsonWish::Nothing, json!(null)),
        wrong(JsonWish::Matches(pattern()), json!(7)),
        wrong(JsonWish::Length(2), json!([1])),
        wrong(JsonWish::Contains(Json::from(&json!("new"))), json!(["old"])),
        wrong(JsonWish::AtLeast("8".into()), json!(7)),
        wrong(JsonWish::Not(vec![JsonWish::Type(JsonType::Integer), JsonWish::AtMost("9".into())]), json!(7)),
    ])
}

fn commands() -> Vec<Failure> {
    let commands = all([
        CommandFailure::WrongExit { expected: 0, seen: Exit::Code(2), last_line: Some("no such list".into()) },
        CommandFailure::WrongExit { expected: 0, seen: Exit::Signal(11), last_line: None },
        CommandFailure::TimedOut { limit: LIMIT },
    ]);
    let files = all([
        FileFailure::Exists { name: "lock".into() },
        FileFailure::Missing { name: "out.csv".into() },
        FileFailure::Unreadable { name: "out".into(), why: "it is not a regular file".into() },
    ]);
    let checks = all([
        CheckFailure::Ended(Exit::Code(1)),
        CheckFailure::TimedOut { limit: LIMIT },
        CheckFailure::HidFailures,
        CheckFailure::RanNoTest,
        CheckFailure::OnlyPrints,
    ]);
    [commands, files, checks, vec![Failure::Interrupted]].concat()
}

fn services() -> Vec<Failure> {
    use ServiceFailure::*;
    let url = || "http://app/up".to_owned();
    let not_ready = |seen, other_port| NotReady { limit: LIMIT, seen, other_port };
    all([
        SetupEnded(Exit::Code(1)),
        SetupTimedOut { limit: LIMIT },
        not_ready(Unready::NothingAt { url: url() }, None),
        not_ready(Unready::NothingListens { port: 20_001, is_fixed: false }, Some(3000)),
        not_ready(Unready::NothingListens { port: 8080, is_fixed: true }, None),
        not_ready(Unready::Unanswered { url: url() }, None),
        not_ready(Unready::Answered { url: url(), status: 503 }, None),
        not_ready(Unready::RequestFailed { url: url(), why: "connection reset".into() }, None),
        EndedUnready { exit: Exit::Code(0), left_the_foreground: true },
        Died { exit: Some(Exit::Code(1)), left_the_foreground: false },
        Died { exit: None, left_the_foreground: false },
        AfterRestart(Box::new(StillAnswers.into())),
        NotRestarted { name: "web".into(), cause: Box::new(StillAnswers.into()) },
        NotRunning { name: "web".into() },
        AlreadyDead { name: "web".into() },
    ])
}

fn mails() -> Vec<Failure> {
    use MailFailure::*;
    let to = || "ann@example.com".to_owned();
    let reasons = [
        Unfit::Taken { step: 3 },
        Unfit::Subject,
        Unfit::Lacks { expected: pattern(), seen: "Hello Ann".into() },
        Unfit::NoLink { expected: plain("Confirm"), seen: vec!["Help".into(), "Unsubscribe".into()] },
        Unfit::NoLink { expected: plain("Confirm"), seen: vec![] },
        Unfit::Recipient,
    ];
    let arrived = reasons.map(|unfit| Arrival { to: to(), subject: "Welcome".into(), unfit }).into();
    all([
        Missing { to: to(), subject: None, limit: LIMIT, arrived: vec![], count: 0 },
        Missing { to: to(), subject: Some(plain("Welcome")), limit: LIMIT, arrived, count: 9 },
        Holds { to: to(), forbidden: plain("undefined"), line: "Hello undefined".into() },
        SeveralLinks { link: plain("Read"), addresses: vec!["/a".into(), "/b".into()] },
    ])
}

fn terminals() -> Vec<Failure> {
    use ScreenProblem::*;
    let problems = [
        Unseen { expected: plain("Saved"), count: None, seen: 0, limit: LIMIT, exit: Some(Exit::Code(1)) },
        Unseen { expected: pattern(), count: Some(2), seen: 1, limit: LIMIT, exit: None },
        NotShownByTheProgram { expected: plain("Milk") },
        StillShown { forbidden: plain("Milk"), limit: LIMIT },
        Appeared { forbidden: plain("Milk"), step: 2 },
        Never { forbidden: plain("Milk") },
        Over(Exit::Code(0)),
        Over(Exit::Signal(11)),
        TakesNoInput { limit: LIMIT },
        StillRunning { expected: 0, limit: LIMIT },
        OtherExit { expected: 0, seen: Exit::Code(1) },
        NoTerminal,
    ];
    let blank = TerminalFailure { problem: Blank { limit: LIMIT }, screen: vec![] };
    let on_a_screen = |problem| TerminalFailure { problem, screen: vec!["To do".into(), "  > Milk".into()] };
    all(problems.map(on_a_screen).into_iter().chain([blank]))
}

fn samples() -> [(&'static str, Vec<Failure>); 12] {
    [
        ("input", input()),
        ("actions", actions()),
        ("assertions", assertions()),
        ("pages", pages()),
        ("faults", faults()),
        ("requests", requests()),
        ("network", network()),
        ("content", content()),
        ("commands", commands()),
        ("mails", mails()),
        ("terminals", terminals()),
        ("services", services()),
    ]
}

#[test]
fn every_failure_has_its_words() {
    for (name, failures) in samples() {
        let words = failures.iter().fold(String::new(), |mut words, failure| {
            _ = writeln!(words, "{failure}\n");
            words
        });
        insta::assert_snapshot!(name, words);
    }
}

#[test]
fn every_failure_can_be_stored() {
    let failures = samples().map(|(_, failures)| failures).concat();
    assert_eq!(serde_json::from_str::<Vec<Failure>>(&serde_json::to_string(&failures).unwrap()).unwrap(), failures);
}

#[test]
fn no_kind_of_failure_is_without_a_sample() {
    let shown = format!("{:?}", samples());
    let sampled: BTreeSet<_> = shown.split(|c: char| !c.is_alphanumeric()).collect();
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/model/failure")).unwrap();
    let source: String = folder.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let enums = regex::Regex::new(r"(?s)\)\]\npub enum \w+ \{.*?\n\}").unwrap();
    let variant = regex::Regex::new(r"(?m)^    ([A-Z]\w+)").unwrap();
    let stored = enums.find_iter(&source).map(|it| it.as_str()).filter(|it| !it.contains("pub enum RunError"));
    let variants: BTreeSet<_> =
        stored.flat_map(|it| variant.captures_iter(it)).map(|it| it.extract::<1>().1[0]).collect();
    assert!(variants.len() > 90);
    assert_eq!(variants.difference(&sampled).collect::<Vec<_>>(), [] as [&&str; 0]);
}

#[test]
fn an_outline_puts_the_main_content_first() {
    let page = json!({ "url": "http://app/", "title": "Notes", "lines": [
        { "isAside": true, "role": "link", "text": "Home" },
        { "role": "textbox", "text": "Note", "value": "Milk", "target": { "verb": "fill", "target": "Note" } },
        { "role": "checkbox", "css": "#all", "checked": true, "disabled": true },
        { "role": "button", "text": "{{x}}", "target": { "verb": "click", "target": "{{x}}" } },
        { "text": "No notes yet" },
    ] });
    insta::assert_snapshot!(outline(&serde_json::from_value(page).unwrap()).join("\n"));
}
