//! A step does not wait out its timeout on a page where nothing can change.

use super::site::{Engine, Site};

in_every_engine!(a_page_that_may_still_change_is_waited_for);

#[test]
fn a_step_fails_before_its_timeout_on_a_page_at_rest() {
    let mut site = Site::new(Engine::DevTools);
    site.timeout = "3m";
    site.page("<h1>Shop</h1><button>Buy</button><button>Buy</button><script>setTimeout(() => {}, 9e7)</script>")
        .fails("text", "see = 'Late'", "no visible match")
        .fails("several", "click = 'Buy'", "2 matches")
        .fails("address", "url = '/cart'", "the address was not right");

    let seconds = site.judge(&[]).json()["seconds"].as_f64().unwrap();

    assert!(seconds < 180.0, "the timeout was waited out");
}

fn a_page_that_may_still_change_is_waited_for(site: &mut Site) {
    site.file("late.html", "<h1>Late</h1>")
        .file("worker.js", "setTimeout(() => postMessage(1), 2500)")
        .file("shared.js", "onconnect = ({ ports }) => setTimeout(() => ports[0].postMessage(1), 2500)")
        .file("teller.html", "<script>setTimeout(() => (opener ?? parent).postMessage(1), 2500)</script>");
    for (id, later) in [
        ("timer", "setTimeout(show, 2500)"),
        ("timer-of-text", "setTimeout('show()', 2500)"),
        ("request", "fetch('/reply?delay=2500').then(show)"),
        ("picture", "Object.assign(new Image(), { onerror: show, src: '/reply?delay=2500' })"),
        ("worker", "new Worker('worker.js').onmessage = show"),
        ("shared-worker", "new SharedWorker('shared.js').port.onmessage = show"),
        ("signal", "(window.signal = AbortSignal.timeout(2500)).onabort = show"),
        ("task", "scheduler.postTask(show, { delay: 2500 })"),
        ("idle-work", "(function work() { performance.now() > 2500 ? show() : requestIdleCallback(work) })()"),
        ("own-messages", "(onmessage = () => performance.now() > 2500 ? show(onmessage = null) : postMessage(1))()"),
        ("animation", "document.body.animate({}, { delay: 2500 }).onfinish = show"),
        ("frame", "onmessage = show; document.write('<iframe hidden src=teller.html></iframe>')"),
        ("meta", "document.write('<meta http-equiv=Refresh content=3;url=late.html>')"),
        ("header", "location = '/reply?body=Wait&refresh=3;url=late.html'"),
    ] {
        site.page(&format!("<h1>Shop</h1><script>const show = () => document.body.append('Late'); {later}</script>"))
            .passes(id, "see = 'Late'");
    }
}
