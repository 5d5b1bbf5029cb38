//! Answering a page's requests with `stub`, and asserting them with `request`.

use super::site::{Engine, Site};

const ASK: &str = r#"<p id=out></p><script>
    const ask = (url, init) => fetch(url, init).then(async it => `Got ${it.status} ${await it.text()}`, () => "Got nothing");
    const show = async (url, init) => { out.textContent = "Waiting"; out.textContent = await ask(url, init) };
    const post = (url, body) => show(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
    </script>
    <button onclick="post('/reply?body=Real', { count: 2 })">Order</button>
    <button onclick="post('/reply', {}); setTimeout(() => post('/reply', {}), 300)">Twice</button>
    <button onclick="post('https://pay.invalid/v1/charge?key=7', {})">Pay</button>
    <button onclick="document.head.append(Object.assign(document.createElement('script'), { src: 'https://cdn.invalid/map.js' }))">Map</button>
    <button onclick="navigator.sendBeacon('/reply?seen=banner')">Report</button>
    <form method=post action=/reply?body=Sent><input name=title value="Oat milk" aria-label=Title><button>Send</button></form>"#;

const RECORDING: &str = r#"{"log": {"entries": [
    {"request": {"method": "POST", "url": "https://pay.invalid/v1/charge?key=7"},
     "response": {"status": 402, "headers": [{"name": "Content-Encoding", "value": "br"}], "content": {"text": "Declined"}}},
    {"request": {"method": "POST", "url": "https://pay.invalid/v1/charge?key=7"},
     "response": {"status": 200, "content": {"text": "UGFpZA==", "encoding": "base64"}}},
    {"request": {"method": "GET", "url": "https://pay.invalid/unused"}, "response": {"status": -1}}]}}"#;

in_every_engine!(stubs);
fn stubs(site: &mut Site) {
    site.file("map.js", "out.textContent = 'Map drawn'").file("pay.har", RECORDING).page(ASK);
    site.passes(
        "fails-once",
        "stub = 'POST /reply', status = 503, body = 'Down', times = 1
        click = 'Order'
        see = 'Got 503 Down'
        click = 'Order'
        see = 'Got 200 Real'",
    )
    .passes("drops", "stub = '/reply', drop = true\nclick = 'Order'\nsee = 'Got nothing'")
    .passes("holds-back", "stub = '/reply', delay = '1s'\nclick = 'Order'\nsee = 'Waiting'\nsee = 'Got 200 Real'")
    .passes(
        "stands-in-for-another-host",
        "stub = 'https://pay.invalid/v1/*', json = { paid = true }
        click = 'Pay'
        see = 'Got 200 {\"paid\":true}'
        stub = 'POST https://pay.invalid/*?key=7', status = 402
        click = 'Pay'
        see = 'Got 402'",
    )
    .passes("stands-in-for-a-script", "stub = '*/map.js', file = 'map.js'\nclick = 'Map'\nsee = 'Map drawn'")
    .passes(
        "replays",
        "stub = '*', har = 'pay.har'
        click = 'Pay'
        see = 'Got 402 Declined'
        click = 'Pay'
        see = 'Got 200 Paid'
        click = 'Order'
        see = 'Got 200 Real'",
    )
    .faults(
        "is-never-hit",
        "stub = 'PUT /reply', status = 500\nclick = 'Order'\nsee = 'Got 200'",
        "seen: only POST /reply",
    )
    .faults(
        "leaves-a-request-of-the-path-alone",
        "stub = '/reply', status = 500\nget = '/reply?body=Real', contains = 'Real'",
        "nothing hit this stub",
    );
    site.page("<button onclick=\"fetch('/reply?status=500').then(() => this.append('ed'))\">Ask</button>").faults(
        "excuses-only-its-own-failure",
        "stub = '/reply', status = 500, times = 1\nclick = 'Ask'\nclick = 'Asked'\nsee = 'Askeded'",
        "answered 500",
    );
}

in_every_engine!(requests);
fn requests(site: &mut Site) {
    site.page(ASK)
        .passes(
            "was-made",
            "click = 'Order'
            request = 'POST /reply', count = 1, status = 200, expect = { '$.count' = 2 }
            request = 'https://pay.invalid/*', count = 0
            see = 'Got 200 Real'",
        )
        .passes("is-a-beacon", "click = 'Report'\nrequest = 'POST /reply?seen=banner'\nsee = 'Report'")
        .passes(
            "is-a-form",
            "click = 'Send'\nrequest = 'POST /reply', contains = 'Oat milk', expect = { '$.title' = 'Oat milk' }",
        )
        .fails(
            "is-an-earlier-actions",
            "click = 'Order'\nclick = 'Report'\nrequest = '/reply?body=*'",
            "made 0 requests",
        )
        .fails(
            "has-another-body",
            "click = 'Order'\nsee = 'Got'\nrequest = 'POST /reply', expect = { '$.count' = '2' }",
            "in what was sent to \"POST /reply\", `$.count` is not as expected",
        )
        .fails("has-another-status", "click = 'Order'\nsee = 'Got'\nrequest = '/reply', status = 201", "seen: 200")
        .passes("is-made-twice", "click = 'Twice'\nrequest = 'POST /reply', count = 2\nsee = 'Got 200'")
        .lapses(
            "is-made-once-more",
            "click = 'Twice'\nrequest = 'POST /reply', count = 1\nsee = 'Got 200'",
            2,
            "made 2 requests",
        );
}

#[test]
fn a_stub_is_no_way_round_the_back_end() {
    let project = Site::new(Engine::DevTools).project;
    let page = "<p id=out></p><script>fetch('/orders').then(it => it.text()).then(it => out.textContent = it)</script>";
    let path = |id: &str, keys: &str, stub: &str| {
        crate::harness::path(
            id,
            keys,
            &format!("[{{ stub = '/orders', {stub} }}, {{ open = '/a.html' }}, {{ see = 'Milk' }}]"),
        )
    };
    let manifest = [
        super::site::SERVICE.to_owned(),
        path("success", "", "json = ['Milk']"),
        path("data-as-an-error", "", "status = 400, json = { error = 'none', orders = ['Milk'] }"),
        path("error", "", "status = 409, json = { errors = ['No Milk left'] }"),
        path("waived", "waive = 'stub'", "json = ['Milk']"),
    ];
    project.write("a.html", page).write("features.toml", manifest.concat());
    let run = super::site::alone(|| project.gate(&[])).exits(1).says("1 stub, waived stub");
    for id in ["success", "data-as-an-error"] {
        assert!(run.feature(id)["reason"].as_str().unwrap().contains("the stub of step 1 stands in for the product"));
    }
    assert_eq!(run.feature("error")["status"], "passed");
}

#[test]
fn a_stub_that_makes_no_sense_is_refused_and_an_added_one_is_held() {
    let project = Site::new(Engine::DevTools).project;
    let with = |step: &str| {
        project.write(
            "features.toml",
            crate::harness::path("it", "", &format!("[{step} {{ file = 'a', contains = 'a' }}]")),
        )
    };
    with("{ stub = 'orders' },").verify(&[]).exits(2).says("`stub` takes an address");
    with("{ stub = '/a', drop = true, status = 500 },").verify(&[]).exits(2).says("already has `drop`");
    with("{ request = '/a', count = 0, status = 200 },").verify(&[]).exits(2).says("is not made has no status");
    with("").write("a", "a").commit();
    with("{ stub = '/a', status = 500 },").verify(&[]).says("step 1 added ahead of what was agreed");
}
