//! What a path keeps, and what it shares with no other path or person.

use super::site::Site;

in_every_engine!(state_stays_with_its_person_and_path);
in_every_engine!(the_clipboard_is_emptied_after_a_path);
in_every_engine!(a_warm_tab_is_as_clean_as_a_new_one: devtools DevTools);

/// These pages leave only what a wipe can remove, so their tab is used again.
fn a_warm_tab_is_as_clean_as_a_new_one(site: &mut Site) {
    site.is_parallel = false;
    site.page(
        "<style>button { position: fixed; inset: 0 0 50% } p { margin-top: 60vh }</style><button>Leave traces</button><p id=out></p>
        <script type=module>
        const [files, counter] = [await navigator.storage.getDirectory(), '/reply?cache-control=max-age=600&body=x'];
        await (await fetch(counter)).text();
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)));
        const found = Object.entries({
          cookie: (await (await fetch('/cookies')).text()) != 'Sent []', local: localStorage.length, session: sessionStorage.length,
          name: window.name, database: (await indexedDB.databases()).length, cache: (await caches.keys()).length,
          file: !(await files.keys().next()).done, bucket: (await navigator.storageBuckets.keys()).length,
          history: history.length > 2 || history.state, referrer: document.referrer, lock: (await navigator.locks.query()).held.length,
          http: performance.getEntriesByType('resource').some((it) => it.name.includes('max-age') && !it.transferSize),
          worker: await new Promise((done) => (new SharedWorker('counter.js').port.onmessage = ({ data }) => done(data))),
          hover: document.querySelector('button:hover'), activation: navigator.userActivation.hasBeenActive,
        }).filter(([, trace]) => trace);
        document.querySelector('button').onclick = async () => {
          history.pushState(1, '');
          navigator.locks.request('seen', () => new Promise(() => {}));
          await new Promise((done) => (indexedDB.open('seen').onsuccess = done));
          await Promise.all([caches.open('seen'), files.getFileHandle('seen', { create: true }), navigator.storageBuckets.open('seen')]);
          await (await fetch('/reply?set-cookie=id=1;HttpOnly')).text();
          new EventSource('/events');
          onpagehide = () => {
            document.cookie = localStorage.seen = sessionStorage.seen = window.name = 'seen=1';
            if (location.search == '?beacon') navigator.sendBeacon('/reply?delay=60&set-cookie=late=1');
            if (location.search == '?fetch') fetch('/reply?delay=60&set-cookie=late=1', { keepalive: true });
          };
          out.append(' Left');
        };
        out.append(`Found [${found.map(([name]) => name).join(' ')}]`);
        </script>",
    );
    site.file("counter.js", "let visits = 0; onconnect = ({ ports }) => ports[0].postMessage(visits++)");
    let leave = "click = 'Leave traces'\nsee = 'Left'";
    site.passes("first", &format!("see = 'Found []'\n{leave}"))
        .passes("second", &format!("see = 'Found []'\n{leave}"))
        .passes("beacon", &format!("see = 'Found []'\nopen = '$PAGE?beacon'\nsee = 'Found'\n{leave}"))
        .passes("fetch", &format!("see = 'Found []'\nopen = '$PAGE?fetch'\nsee = 'Found'\n{leave}"))


        .passes("after-the-fetch", &format!("see = 'Found []'\n{leave}"))
        .passes("stubbed", "see = 'Found []'\nstub = '/cookies', status = 418, body = 'Tea'\nreload = true\nsee = 'Found [cookie'")
        .passes("beside-the-stub", "see = 'Found []'")
        .passes("last", &format!("see = 'Found []'\n{leave}\nreload = true\nsee = 'Found [cookie local session name database cache file bucket'"));
}

fn state_stays_with_its_person_and_path(site: &mut Site) {
    // One after another, so that each could inherit from the last, and a restart disturbs no other.
    site.is_parallel = false;
    site.file("idle.js", "").page(
        "<p id=out></p><script type=module>
        const cached = await (await fetch('/list?name=cached', { cache: 'force-cache' })).text();
        const found = Object.entries({
          cookie: document.cookie, local: localStorage.length, session: sessionStorage.length, name: window.name,
          database: (await indexedDB.databases()).length, cache: (await caches.keys()).length, history: history.length > 2,
          worker: (await navigator.serviceWorker.getRegistrations()).length,
          http: cached != (await (await fetch('/list?name=cached&fresh', { cache: 'no-store' })).text()),
        }).filter(([, trace]) => trace);
        document.cookie = localStorage.seen = sessionStorage.seen = window.name = 'seen=1';
        for (const step of [1, 2]) history.pushState(step, '');
        await new Promise((done) => (indexedDB.open('seen').onsuccess = done));
        await caches.open('seen');
        await navigator.serviceWorker.register('idle.js');
        await fetch('/list?name=cached&write', { method: 'POST', body: '+' });
        out.append(`Found [${found.map(([name]) => name).join(' ')}]`);
        </script>",
    );
    site.passes(
        "kept-within-a-path",
        "see = 'Found []'
        open = '$PAGE?again'
        see = 'Found [cookie local session name database cache history worker'
        as = 'guest'
        open = '$PAGE'
        see = 'Found []'
        as = 'user'
        see = 'Found [cookie'",
    )
    .passes("gone-in-the-next", "see = 'Found []'");

    site.page("<button onclick=\"document.cookie = 'theme=dark'\">Dark</button>").passes(
        "cookies",
        "click = 'Dark'
        get = '/cookies', contains = '[theme=dark]'
        post = '/reply?set-cookie=theme=;Max-Age=0'
        post = '/reply?set-cookie=id=ann;HttpOnly;SameSite=Lax'
        open = '/cookies'
        see = 'Sent [id=ann]'
        as = 'bob'
        get = '/cookies', contains = '[]'
        post = '/reply?set-cookie=id=bob'
        open = '/cookies'
        see = 'Sent [id=bob]'
        open = '/reply?set-cookie=id=;Max-Age=0&body=Out'
        get = '/cookies', contains = '[]'",
    );
    site.page(
        "<button onclick=\"fetch('/list?name=kept', { method: 'POST', body: 'x' })\">Save</button>
        <button onclick=\"fetch('/reply?status=500')\">Break</button><script>new EventSource('/events')</script>",
    )
    .passes("restart", "click = 'Save'\nrestart = 'web'\nclick = 'Save'\nopen = '/list?name=kept'\nsee = 'Stored [xx]'")
    .faults("fault-after-a-restart", "restart = 'web'\nclick = 'Break'\nsee = 'Save'", "answered 500");
}

fn the_clipboard_is_emptied_after_a_path(site: &mut Site) {
    site.is_parallel = false;
    site.page(
        "<button onclick=\"navigator.clipboard.writeText('abc').then(() => out.append('Copied'))\">Copy</button>
        <button onclick='navigator.clipboard.readText().then((text) => out.append(` Found [${text}]`))'>Paste</button>
        <input aria-label=Note><p id=out></p>",
    )
    .passes("by-a-script", "click = 'Copy'\nsee = 'Copied'\nreload = true\nclick = 'Paste'\nsee = 'Found [abc]'")
    .passes("after-a-script", "click = 'Paste'\nsee = 'Found []'")
    .passes(
        "by-keys",
        "fill = 'Note', with = 'def'\npress = 'Control+a'\npress = 'Control+x'\nclipboard = 'def'\nclick = 'Paste'\nsee = 'Found [def]'",
    )
    .passes("after-keys", "click = 'Note'\npress = 'Control+v'\ntype = '!'\nsee = 'Note', value = { equals = '!' }");
}
