use super::purpose::{self, Label, Purpose};
use crate::model::write::{Answer, Headers, Sent, Write};

const UNIQUE: &str = "x7k2m9qa1b";

/// `call` is a method and a path. `U` stands for the unique text, and an answer that starts with `<` is a form's.
fn write(call: &str, body: &str, status: u16, answer: &str) -> Write {
    let (method, path) = call.split_once(' ').unwrap();
    let is_a_page = answer.starts_with('<');
    let url = format!("http://localhost{}", path.replace('U', UNIQUE));
    let sent = Sent { method: method.into(), url, body: body.replace('U', UNIQUE), is_a_page, ..Sent::default() };
    let headers =
        Headers(vec![("Content-Type".into(), if is_a_page { "text/html" } else { "application/json" }.into())]);
    let answer = Answer { status, headers, body: answer.replace('U', UNIQUE).into() };
    Write { endpoint: sent.endpoint(UNIQUE), sent, answer, unique: UNIQUE.into(), ..Write::default() }
}

fn purposes(writes: &[Write]) -> Vec<Purpose> {
    purpose::sort(&writes.iter().collect::<Vec<_>>(), |_| Label::Other).iter().map(|sorted| sorted.purpose).collect()
}

#[test]
fn each_write_that_stores_nothing_is_told_from_the_nearest_that_does() {
    use Purpose::{Changes, Reads, SignsInOrOut, Stores, WasRejected};
    let table = [
        ("POST /cards", "text=U", 200, r#"{"ok":true,"errors":[]}"#, Stores),
        ("POST /cards", "text=U", 200, r#"{"ok":false}"#, WasRejected),
        ("POST /cards", "text=U", 200, r#"{"data":{"add":{"userErrors":[{"field":"text"}]}}}"#, WasRejected),
        ("POST /cards", "text=U", 409, "{}", WasRejected),
        ("POST /cards", "text=U", 200, r#"["Welcome","U"]"#, Stores),
        ("POST /cards", "text=U", 200, r#"{"results":[]}"#, Reads),
        ("POST /cards", "text=U", 200, "<p>Saved U</p><form><input></form>", Stores),
        ("POST /cards", "text=U", 200, "<p>U is taken</p><form><input value='U'></form>", WasRejected),
        ("POST /cards", "text=U", 200, "<p>Saved</p><form><input></form>", Stores),
        ("POST /cards", "text=U", 200, "<p>Not saved</p><form><input></form>", WasRejected),
        ("POST /cards", "text=U", 201, "[]", Stores),
        ("POST /search", "text=U", 201, "[]", Reads),
        ("POST /orders/7/track", "", 200, "{}", Changes),
        ("POST /api/events", "tab=2", 200, "{}", Reads),
        ("POST /api/events", "title=U", 200, "{}", Stores),
        ("POST /cards/U", "", 200, "{}", Stores),
        ("POST /cards/7/like", "", 201, "{}", Changes),
        ("POST /cards/7", "_method=delete", 302, "", Stores),
        ("POST /cards/7/delete/", "", 302, "", Stores),
        ("POST /cards/7/delete/", "", 200, "<form>Are you sure?</form>", Changes),
        ("POST /bulk", "row=7&action=delete_selected", 302, "", Stores),
        ("POST /bulk", r#"{"intent":"remove"}"#, 200, "{}", Stores),
        ("POST /bulk", "row=7&action=export", 302, "", Changes),
        ("DELETE /cards/7", "", 204, "", Stores),
        ("POST /api/search", "q=U", 200, "{}", Reads),
        ("POST /api/saved-search", "q=U", 201, "{}", Stores),
        ("POST /api/track", "", 200, "{}", Reads),
        ("POST /api/tracks", "title=U", 200, "{}", Stores),
        ("POST /users/sign_in", "name=U&password=x", 302, "", SignsInOrOut),
        ("POST /auth/sign_up", "name=U&password=x", 302, "", Stores),
        ("POST /sessions", "name=U&password=x", 201, "{}", SignsInOrOut),
        ("POST /sessions", "title=U", 201, "{}", Stores),
        ("DELETE /session", "", 204, "", SignsInOrOut),
        ("DELETE /sessions/7", "", 204, "", Stores),
        ("POST /graphql", r#"{"query":"{ find }","q":"U"}"#, 200, "{}", Reads),
        ("POST /graphql", r#"{"query":"mutation { add }","q":"U"}"#, 200, "{}", Stores),
    ];
    for (call, body, status, answer, expected) in table {
        assert_eq!(purposes(&[write(call, body, status, answer)]), [expected], "{call} {body} {answer}");
    }
}

#[test]
fn a_text_is_stored_once_and_what_a_page_does_by_itself_is_no_actions() {
    let post = |path: &str, body| write(&format!("POST {path}"), body, 200, "{}");
    let texts = [post("/cards", "t=Milk U"), post("/q", "t=U"), post("/cards/U/like", ""), post("/cards", "t=Bread U")];
    assert_eq!(purposes(&texts), [Purpose::Stores, Purpose::Changes, Purpose::Changes, Purpose::Stores]);
    let habit = [Write { is_unprompted: true, ..post("/sync", "") }, post("/sync", ""), post("/sync", "t=U")];
    assert_eq!(purposes(&habit), [Purpose::Reads, Purpose::Reads, Purpose::Stores]);
}

#[test]
fn a_controls_label_decides_what_an_answer_leaves_open() {
    let sorted = |answer, label| purpose::sort(&[&write("POST /cards", "text=U", 200, answer)], |_| label)[0].purpose;
    assert_eq!(sorted("[]", Label::Saves), Purpose::Stores);
    assert_eq!(sorted("{}", Label::Searches), Purpose::Reads);
}
