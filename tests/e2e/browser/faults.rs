//! What goes wrong behind a page that looks right fails the path, and noise does not.

use super::site::Site;

in_every_engine!(a_page_fault_fails_the_path);
in_every_engine!(noise_fails_nothing);

fn a_page_fault_fails_the_path(site: &mut Site) {
    site.file("importer.js", "import './absent.js'").file("thrower.js", "throw new Error('in the worker')");
    site.file("caller.js", "fetch('/reply?status=502').then(() => postMessage(0))");
    for (id, html, says) in [
        ("exception", "<script>null.total</script>", "uncaught exception: TypeError"),
        ("rejection", "<script>Promise.reject(new Error('no stock'))</script>", "no stock"),
        ("server-error", "<script>fetch('/reply?status=503&delay=300')</script>", "answered 503"),
        ("broken-image", "<img src='/reply?status=500'>", "answered 500"),
        ("dropped-connection", "<script>fetch('/hang-up').catch(() => {})</script>", "/hang-up failed"),
        ("missing-script", "<script src=absent.js></script>", "absent.js"),
        ("missing-import", "<script type=module src=importer.js></script>", "did not load"),
        ("html-for-a-module", "<script type=module src='/reply?body=app'></script>", "/reply?body=app"),
        ("missing-styles", "<link rel=stylesheet href=absent.css>", "absent.css"),
        ("html-for-styles", "<link rel=stylesheet href='/reply?body=app'>", "did not load"),
        (
            "refused-script",
            "<meta http-equiv=content-security-policy content=\"script-src 'none'\"><script src=caller.js></script>",
            "caller.js",
        ),
    ] {
        site.page(&format!("{html}<h1>Fine</h1>")).faults(id, "see = 'Fine'", says);
    }
    site.page("<script>new Worker('thrower.js').onerror = () => void setTimeout(() => document.body.append('Fine'))</script><body>")
        .faults("worker-exception", "see = 'Fine'", "in the worker");
    site.page("<script>new Worker('caller.js').onmessage = () => document.body.append('Fine')</script><body>").faults(
        "worker-request",
        "see = 'Fine'",
        "answered 502",
    );
    site.page("<h1>Fine</h1><script>fetch('/reply?status=500&body=ads'); throw new Error('old widget')</script>")
        .with("allow = ['old widget', 'body=ads']")
        .passes("allowed", "see = 'Fine'")
        .with("allow = ['old widget']")
        .faults("only-one-allowed", "see = 'Fine'", "answered 500");
    site.page("<h1>Fine</h1><button onclick='while (true);'>Spin</button>").faults(
        "frozen",
        "click = 'Spin', timeout = '5s'\nsee = 'Fine'",
        "frozen",
    );
}

fn noise_fails_nothing(site: &mut Site) {
    site.file("advert.html", "<script>throw new Error('theirs')</script>")
        .page(
            "<script src=$STRANGER/absent.js></script><link rel=stylesheet href=$STRANGER/absent.css><img src=absent.png>
            <link rel=icon href=absent.png><iframe src=$STRANGER/advert.html></iframe>
            <style>@font-face { font-family: bad; src: url(/reply?body=junk) } p { font-family: bad; colour: red }</style>
            <p id=out></p><script type=module>
            console.error(new Error('only logged'));
            console.assert(false);
            document.cookie = 'a=1; domain=example.test';
            const stop = new AbortController();
            setTimeout(() => stop.abort(), 50);
            await Promise.allSettled([
              fetch('/reply?status=404'), fetch('/silence', { signal: stop.signal }),
              fetch('$STRANGER/hang-up'), fetch('$STRANGER/reply?status=500'),
              new Promise((done) => (new WebSocket('$STRANGER/hang-up'.replace('http', 'ws')).onclose = done)),
            ]);
            out.append('Fine');
            </script>",
        )
        .passes("noise", "see = 'Fine'\nreload = true\nsee = 'Fine'");
    site.page(
        "<p id=out>Fine</p><script>let width = 100;
        new ResizeObserver(() => width < 103 && (out.style.width = `${++width}px`)).observe(out)</script>",
    )
    .passes("resize-loop", "see = 'Fine'");
    site.page(
        "<meta http-equiv=content-security-policy content=\"default-src 'self'; require-trusted-types-for 'script'\">
        <img src=$STRANGER/pixel.png><p style='color: red'>Fine</p><input aria-label=Name>",
    )
    .passes("strict-policy", "fill = 'Name', with = 'x'\nsee = 'Fine'");
    site.page("<h1>Fine</h1><script>fetch('/silence'); new EventSource('/events')</script>")
        .passes("left-in-mid-request", "reload = true\nsee = 'Fine'");
    site.file(
        "relay.js",
        "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))",
    )
    .file("shared.js", "onconnect = ({ ports }) => ports[0].postMessage(0)")
    .page(
        "<p id=out></p><script type=module>
            await navigator.serviceWorker.register('relay.js');
            await navigator.serviceWorker.ready;
            await new Promise((done) => (new SharedWorker('shared.js').port.onmessage = done));
            out.append(await (await fetch('/reply?body=Fine')).text());
            </script>",
    )
    .passes("workers", "see = 'Fine'\nreload = true\nsee = 'Fine'");
    site.page("<h1>Fine</h1><script>Array.prototype.toJSON = () => 0; JSON.stringify = Promise = Map = URL = null; new XMLHttpRequest().open('GET', '/')</script>")
        .passes("overwritten-globals", "click = 'Fine'\nsee = 'Fine'");
}
