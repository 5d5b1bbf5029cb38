//! What a path keeps, and what it shares with no other path or person.

use super::site::Site;

in_every_engine!(state_stays_with_its_person_and_path);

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
