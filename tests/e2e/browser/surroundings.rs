//! What a path sets around its pages, and that none of it reaches another person or path.

use super::site::{Engine, Site};

in_every_engine!(a_device_is_emulated_for_one_path);
in_every_engine!(a_page_can_be_offline);
in_every_engine!(a_service_worker_goes_offline_too: devtools DevTools);
in_every_engine!(storage_cookies_and_passwords_are_given);
in_every_engine!(the_clock_is_set_and_moved);

const GUEST: &str = "as = 'guest'";

fn a_device_is_emulated_for_one_path(site: &mut Site) {
    site.is_parallel = false;
    site.page(
        "<p id=out></p><script>const scheme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
        const draw = () => out.textContent = [innerWidth, scheme, navigator.language, (1.5).toLocaleString(), new Date(0).getHours()].join(' ');
        onresize = () => setTimeout(draw, 200);
        draw()</script>",
    )
    .with("locale = 'de-DE'\ntimezone = 'Asia/Kathmandu'\ncolor_scheme = 'dark'\nviewport = '500x600'")
    .passes(
        "emulated",
        "see = '500 dark de-DE 1,5 5'
        viewport = '390x844'
        not_see = '500'
        reload = true
        see = '390 dark de-DE 1,5 5'
        open = '/headers?name=accept-language'
        see = 'de-DE'",
    )
    .passes("usual", "see = '1280 light en-US 1.5'\nnot_see = '1.5 5'\nviewport = '390x844'\nsee = '390'")
    .passes("usual-again", "see = '1280 light'")
    .fails("nothing-opened", &format!("{GUEST}\nviewport = '390x844'\nnot_see = 'Menu'"), "has no page open yet");

    site.page(
        "<button id=add>Add</button><button id=use>Use</button><p id=out></p><script>
        const challenge = new Uint8Array(16), user = { id: new Uint8Array(8), name: 'ann', displayName: 'Ann' };
        const show = (word) => () => out.append(word), authenticatorSelection = { residentKey: 'required', userVerification: 'required' };
        const pubKeyCredParams = [{ type: 'public-key', alg: -7 }];
        add.onclick = () => navigator.credentials.create({ publicKey: { challenge, rp: { name: 'Shop' }, user, pubKeyCredParams, authenticatorSelection } }).then(show('Added'));
        use.onclick = () => navigator.credentials.get({ publicKey: { challenge } }).then(show('Known'), show('Stranger'))</script>",
    )
    .with("passkeys = true")
    .passes("passkey", "click = 'Add'\nsee = 'Added'\nreload = true\nclick = 'Use'\nsee = 'Known'")
    .with("passkeys = true")
    .passes("no-passkey", "click = 'Use'\nsee = 'Stranger'");
}

fn a_page_can_be_offline(site: &mut Site) {
    site.is_parallel = false;
    site.page(
        "<button onclick=\"fetch('/reply', { method: 'POST' }).then(() => 'Synced', () => 'Queued').then((text) => out.textContent = text)\">Sync</button>
        <button onclick=\"fetch('/hang-up').catch(() => {})\">Break</button>
        <p id=out></p><script>ononline = onoffline = () => out.textContent = navigator.onLine ? 'Back' : 'Away'</script>",
    )
    .passes(
        "and-back",
        "offline = true
        see = 'Away'
        click = 'Sync'
        see = 'Queued'
        offline = false
        see = 'Back'
        click = 'Sync'
        see = 'Synced'
        offline = true
        see = 'Away'",
    )
    .passes("online-in-the-next", "click = 'Sync'\nsee = 'Synced'")
    .faults("fault-once-online", "offline = true\noffline = false\nclick = 'Break'\nsee = 'Sync'", "/hang-up")
    .faults("page-not-kept", "offline = true\nopen = '$PAGE?other'\nnot_see = 'Error'", "?other");
    site.file("asker.js", "onmessage = () => fetch('/reply').then(() => 'Reached', () => 'Cut off').then(postMessage)")
        .page(
            "<button onclick='worker.postMessage(0)'>Ask</button><p id=out></p>
            <script>const worker = new Worker('asker.js'); worker.onmessage = ({ data }) => out.textContent = data</script>",
        )
        .passes("worker", "click = 'Ask'\nsee = 'Reached'\noffline = true\nclick = 'Ask'\nsee = 'Cut off'");
}

#[test]
fn firefox_says_that_it_cannot_take_a_service_worker_offline() {
    let mut site = Site::new(Engine::Firefox);
    a_service_worker_goes_offline_too(&mut site);
    site.walk(&[]).exits(2).says("service worker would stay online");
}

fn a_service_worker_goes_offline_too(site: &mut Site) {
    site.file(
        "worker.js",
        "onactivate = (event) => event.waitUntil(clients.claim());
        onfetch = (event) => event.respondWith(fetch(event.request).catch(() => new Response('Kept', { headers: { 'content-type': 'text/html' } })))",
    )
    .page("<script>navigator.serviceWorker.register('worker.js'); navigator.serviceWorker.oncontrollerchange = () => document.body.append('Ready')</script><body>")
    .passes("service-worker", "see = 'Ready'\noffline = true\nreload = true\nsee = 'Kept'");
}

fn storage_cookies_and_passwords_are_given(site: &mut Site) {
    site.page(
        "<script>document.write(`[${localStorage.token} ${sessionStorage.cart} ${document.cookie}]`);
        if (location.search == '?out') { localStorage.clear(); location.replace('?') }</script>",
    )
    .passes(
        "before-the-first-open",
        &format!(
            "{GUEST}
            set_storage = {{ token = 'stale' }}
            set_storage = {{ cart = {{ eggs = 2 }} }}, session = true
            set_cookies = {{ plan = 'pro' }}
            get = '/cookies', contains = '[plan=pro]'
            open = '$PAGE'
            see = '[stale {{\"eggs\":2}} plan=pro]'
            set_storage = {{ token = {{ absent = true }} }}
            set_cookies = {{ plan = {{ absent = true }}, seen = 1 }}
            open = '$PAGE?again'
            see = '[undefined {{\"eggs\":2}} seen=1]'
            as = 'user'
            reload = true
            see = '[undefined undefined ]'"
        ),
    )
    .passes(
        "planted-once",
        &format!("{GUEST}\nset_storage = {{ token = 'a' }}\nopen = '$PAGE?out'\nurl = '?'\nsee = '[undefined'"),
    )
    .fails("bad-cookie", "set_cookies = { plan = 'a;b' }", "would not keep the cookie \"plan\"");

    site.file(
        "caller.html",
        "<script>fetch('/locked').then((it) => it.text()).then((text) => document.body.append(text))</script><body>",
    )
    .passes(
        "password",
        "as = 'ann', basic_auth = ['ann', 'pa:ss']
            get = '/locked', contains = 'Welcome'
            open = '/locked'
            see = 'Welcome'
            as = 'user', basic_auth = 'ann:pa:ss'
            open = '/caller.html'
            see = 'Welcome'",
    )
    .passes("wrong-password", "as = 'bob', basic_auth = 'bob:x'\nopen = '/locked', status = 401\nsee = 'Who is it?'")
    .faults("unexpected-refusal", "as = 'bob', basic_auth = 'bob:x'\nopen = '/locked'\nsee = 'Who'", "401")
    .fails(
        "second-password",
        "as = 'user', basic_auth = 'a:b'\nas = 'user', basic_auth = 'a:c'",
        "already has another",
    );
}

fn the_clock_is_set_and_moved(site: &mut Site) {
    site.page(
        "<p id=out></p><p id=count></p><p id=log></p><script>
        const time = () => new Date().toISOString().slice(0, 15);
        const year = new Intl.DateTimeFormat('en', { year: 'numeric' }).format();
        out.append(`At ${time()}x in ${year}`);
        let seconds = 0;
        setInterval(() => count.textContent = `${Math.floor(++seconds / 600)} tens`, 1000);
        setInterval(() => {}, 10);
        const refresh = () => setTimeout(() => fetch('/reply').then(() => { log.append('r'); refresh() }), 600_000);
        refresh();
        setTimeout(() => out.textContent = `Out at ${time()}x`, 1_800_000);
        setTimeout(() => location = '?later', 3_600_000)</script>",
    )
    .passes(
        "set-and-moved",
        &format!(
            "{GUEST}
            clock = '2031-03-04T10:00:00+09:00'
            open = '$PAGE'
            see = 'At 2031-03-04T01:0x in 2031'
            clock = '+25m'
            not_see = 'Out at'
            clock = '+10m'
            see = 'Out at 2031-03-04T01:3x'
            see = '3 tens'
            see = 'rrr'
            clock = '+1h'
            url = '?later'
            see = 'At 2031-03-04T02:3x'
            clock = 2001-01-01T00:00:00Z
            reload = true
            see = 'At 2001-01-01T00:0x'"
        ),
    )
    .passes("real", "see = 'At'\nnot_see = 'in 2031'\nnot_see = 'in 2001'");
    site.page("<p>Calm</p><script>setTimeout(() => missing(), 60_000)</script>")
        .passes("before-its-timer", "clock = '+20s'\nsee = 'Calm'")
        .faults("timer-throws", "clock = '+2m'\nsee = 'Calm'", "missing is not defined");
}
