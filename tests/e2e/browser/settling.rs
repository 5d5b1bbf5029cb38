//! Steps wait for work that ends, and not for work that does not.

use super::site::Site;

in_every_engine!(a_page_settles_before_it_is_judged_or_left);

fn a_page_settles_before_it_is_judged_or_left(site: &mut Site) {
    site.page(
        "<script>const save = (delay) => fetch(`/list${location.search}&delay=${delay}`, { method: 'POST', body: 'x' })</script>
        <input aria-label=Timeout oninput='clearTimeout(this.timer); this.timer = setTimeout(save, 600, 0)'>
        <input aria-label=Interval oninput='const timer = setInterval(() => (clearInterval(timer), save(0)), 600)'>
        <button onclick='save(2600)'>Slow</button>",
    );
    // RxJS debounces with an interval.
    for (id, action) in [
        ("debounce", "fill = 'Timeout', with = 'a'"),
        ("debounce-by-interval", "fill = 'Interval', with = 'a'"),
        ("slow-write", "click = 'Slow'"),
    ] {
        let steps = format!("open = '$PAGE?name={id}'\n{action}\nopen = '/list?name={id}'\nsee = 'Stored [x]'");
        site.passes(id, &steps);
    }

    site.page(
        "<p id=out>Draft</p><script>const later = (text) => fetch('/reply?delay=500').then(() => (out.textContent = text))</script>
        <button onclick=\"out.textContent = ''; later('Draft')\">Remove</button><button onclick=\"later('Lost')\">Keep</button>
        <button onclick=\"out.textContent = 'Saved'; setTimeout(() => fetch('/reply?status=500&delay=300'), 300)\">Save</button>",
    )
    .fails("comes-back", "click = 'Remove'\nnot_see = 'Draft'", "still there")

    .faults("fails-after-the-last-step", "click = 'Save'\nsee = 'Saved'", "answered 500");

    site.page("<button onclick=\"fetch('/reply?status=500&delay=2600')\">Load</button>").faults(
        "slow-read",
        "click = 'Load'\nsee = 'Load'",
        "answered 500",
    );
    site.page("<h1>Sums</h1><script>new Worker('/missing.js')</script>").faults(
        "no-worker",
        "see = 'Sums'",
        "did not load",
    );

    site.file("wake.js", "setTimeout(() => (go.onclick = () => go.after('Awake')), 300)")
        .page("<button id=go>Go</button><script>fetch('/reply?delay=300').then(() => import('./wake.js'))</script>")
        .passes("late-hydration", "click = 'Go'\nsee = 'Awake'");

    // Neither is answered until the other has asked, so they pass only side by side.
    site.page("<p id=out></p><script type=module>out.append(await (await fetch('/meet?name=pair')).text())</script>")
        .passes("one-of-a-pair", "see = 'Met'")
        .passes("other-of-a-pair", "see = 'Met'");

    for (id, endless) in [
        ("event-stream", "new EventSource('/events')"),
        ("polling", "setInterval(() => fetch(`/reply?delay=250&at=${Date.now()}`), 100)"),
        ("timer-loop", "(async () => { for (;;) await new Promise((done) => setTimeout(done, 50)) })()"),
        (
            "foreign-image-that-never-ends",
            "document.body.append(Object.assign(new Image(), { src: '$STRANGER/silence' }))",
        ),
    ] {
        site.page(&format!("<p id=out></p><button onclick=\"out.append('+')\">Add</button><script>{endless}</script>"))
            .passes(id, "click = 'Add'\nclick = 'Add'\nsee = '++'\nnot_see = '+++'");
    }
}
