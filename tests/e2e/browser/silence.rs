//! Nothing is given up on in silence: reads, writes, dead ports, empty pages and an `in` that never matched.

use super::site::{Engine, Site};

in_every_engine!(what_a_page_leaves_undone_is_a_fault: devtools DevTools, firefox Firefox);

fn what_a_page_leaves_undone_is_a_fault(site: &mut Site) {
    let save = "click = 'Save'\nsee = 'Saved'";
    let saving =
        |request: &str| format!("<p id=out></p><button onclick=\"out.append('Saved'); {request}\">Save</button>");
    site.timeout = "6s";
    site.page(&saving("fetch('/no-route', { method: 'PUT' })"))
        .faults("write-to-no-route", save, "/no-route answered 404")
        .with("allow = ['/no-route']")
        .passes("allowed", save);
    site.page(&saving("fetch('/no-route'); fetch('/reply?status=422', { method: 'POST' })"))
        .passes("read-of-no-route", save);
    site.page(&format!(
        "{}<script>const beat = () => fetch('/no-route', {{ method: 'POST' }}); beat(); setInterval(beat, 99)</script>",
        saving("fetch('/reply?delay=400')")
    ))
    .passes("heartbeat-to-no-route", save);
    site.page(&format!(
        "{}<script>const ask = () => fetch('/graphql', {{ method: 'POST' }}); ask()</script>",
        saving("ask()")
    ))
    .faults("write-to-a-route-that-was-missing-all-along", save, "/graphql answered 404");
    site.page(&saving("fetch('/silence', { method: 'POST' })")).faults(
        "unanswered",
        save,
        "/silence was not answered within 10s",
    );
    site.page(&saving(
        "fetch('/reply?delay=2500', { method: 'POST' }).then(() => setTimeout(() => out.after('Error'), 500))",
    ))
    .faults("timer-after-a-slow-write", &format!("{save}\nnot_see = 'Error', timeout = '1ms'"), "still there");
    site.page(&saving("(async () => { for (const status of [200, 200, 200, 200, 200, 500]) await fetch(`/reply?delay=600&status=${status}`, { method: 'POST' }) })()"))
        .faults("last-of-a-batch", save, "answered 500");
    site.page(&saving("fetch('http://127.0.0.1:2/orders').catch(() => {})")).faults(
        "dead-port",
        save,
        ":2/orders failed",
    );

    site.page("<h1>Users</h1><script>fetch('/reply?delay=3000').then(() => document.body.append('Mallory'))</script>")
        .faults("slow-read", "see = 'Users'\nnot_see = 'Mallory', timeout = '1ms'", "still there");

    let ending = |html: &str| saving(&format!("setTimeout(() => (document.body.innerHTML = '{html}'), 1500)"));
    site.page(&ending("<div style=height:99px><p></div>")).faults("ends-blank", save, "a page with nothing drawn");
    site.page(&ending("<canvas></canvas>")).passes("ends-on-a-canvas", save);

    site.page(
        "<h1>List</h1><section aria-label=Basket>Milk <button onclick='this.parentNode.remove()'>Empty</button></section>
        <button onclick='help.show()'>Help</button><dialog id=help aria-label=Advice>Ask us</dialog>",
    )
    .lapses("never-in-scope", "not_see = { text = 'Milk', in = 'Cart' }\nsee = 'List'", 1, "nothing was searched")
    .passes("in-scope-before", "click = 'Empty'\nnot_see = { text = 'Milk', in = 'Basket' }\nsee = 'List'")
    .passes("in-scope-after", "not_see = { text = 'Error', in = 'Advice' }\nclick = 'Help'\nsee = 'Ask us'");
}

#[test]
fn a_long_poll_is_named_once_and_fails_nothing() {
    let mut site = Site::new(Engine::DevTools);
    site.timeout = "3s";
    site.is_parallel = false;
    site.page("<h1>Feed</h1><script>fetch('/silence?after=7')</script>")
        .passes("first", "see = 'Feed'\nnot_see = 'Error'")
        .passes("second", "see = 'Feed'")
        .page("<h1>Feed</h1><script>const kept = fetch('/reply?body=Unread&cache-control=no-store')</script>")
        .passes("unread-body", "see = 'Feed'");
    let report = site.judge(&[]).json();
    let notes: Vec<_> = report["notes"].as_array().unwrap().iter().filter_map(|note| note.as_str()).collect();
    let named: Vec<_> = notes.iter().filter(|note| note.contains("long poll")).collect();
    assert_eq!(named.len(), 1, "{notes:?}");
    assert!(named[0].ends_with("was taken for a long poll; `first` went on at step 3 without it"), "{notes:?}");
}
