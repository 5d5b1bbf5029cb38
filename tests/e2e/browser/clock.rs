//! The page's clock is moved on where that changes no outcome.

use super::site::Site;

in_every_engine!(timers_run_early_and_the_page_cannot_tell: devtools DevTools, firefox Firefox);

in_every_engine!(a_look_hurries_no_timer_that_gives_the_server_time: devtools DevTools, firefox Firefox);
in_every_engine!(the_date_runs_ahead_only_where_the_page_could_tell: devtools DevTools, firefox Firefox);

fn timers_run_early_and_the_page_cannot_tell(site: &mut Site) {
    let page = |script: &str| format!("<h1>Notes</h1><p id=out></p><button id=go>Go</button><script>{script}</script>");
    let go = "click = 'Go'\nsee = 'Notes'";

    site.page(&page("go.onclick = () => setTimeout(() => missing(), 4900)")).faults(
        "late-error",
        go,
        "missing is not defined",
    );
    site.page(&page("let left = 3; go.onclick = () => setInterval(() => --left || missing(), 1000)")).faults(
        "end-of-a-countdown",
        go,
        "missing is not defined",
    );
    site.page(&page(
        "go.onclick = async () => {
            const timer = setTimeout(() => missing(), 4900);
            const key = await crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']);
            await crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 3e5 }, key, 8);
            clearTimeout(timer);
        }",
    ))
    .passes("timeout-of-the-browsers-work", go);
    site.page(&page("go.onclick = () => setTimeout(() => missing(), 60000)")).passes("far-off-error", go);

    site.page(&page(
        "out.append(localStorage.seen ?? '', Date.now() >= localStorage.at ? ' onwards' : '');
        go.onclick = () => {
            const [date, time] = [new Date(), performance.now()];
            setTimeout(() => requestAnimationFrame((frame) => {
                const spans = [Date.now() - date, performance.now() - time, frame - time, new Event('x').timeStamp - time];
                Object.assign(localStorage, { seen: spans.every((span) => span > 4400) ? 'Right' : spans, at: Date.now() });
            }), 4500)
        }",
    ))
    .passes("every-clock-agrees", "click = 'Go'\nreload = true\nsee = 'Right onwards'");

    site.page(&page(
        "go.onclick = async () => {
            const control = new AbortController();
            const timer = setTimeout(() => control.abort(), 4900);
            await fetch('/reply?delay=600', { signal: control.signal });
            clearTimeout(timer);
        }",
    ))
    .passes("timeout-of-a-request", go);
    site.file("slow.js", "onmessage = () => setTimeout(postMessage, 900, 1)")
        .page(&page(
            "const worker = new Worker('slow.js');
            go.onclick = () => {
                const timer = setTimeout(() => missing(), 4900);
                worker.onmessage = () => clearTimeout(timer);
                worker.postMessage(1);
            }",
        ))
        .passes("timeout-of-a-worker", go);
    site.page(&page(
        "let heard = Date.now();
        (function beat() { heard = Date.now(); setTimeout(beat, 1000) })();
        go.onclick = () => setTimeout(() => Date.now() - heard > 3500 && missing(), 4900)",
    ))
    .passes("heartbeat-keeps-up", go);

    site.page(&page(
        "go.onclick = () => {
            out.innerHTML = `<button onclick='this.outerHTML = `.concat('\"Undone\"', `'>Undo</button>`);
            const undo = out.firstChild;
            setTimeout(() => undo.remove(), 4900);
        }",
    ))
    .passes("undo-is-still-there", "click = 'Go'\nnot_see = 'Error'\nclick = 'Undo'\nsee = 'Undone'");
    site.page(&page(
        "go.onclick = () => {
            out.innerHTML = '<button>Next</button>';
            setTimeout(() => (out.firstChild.onclick = () => out.after('Wired')), 300);
        }",
    ))
    .passes("wired-up-by-a-timer", "click = 'Go'\nclick = 'Next'\nsee = 'Wired'");
    site.page(&page(
        "let isBusy = false;
        go.onclick = () => {
            if (isBusy) return;
            isBusy = true;
            out.append('+');
            out.animate({ opacity: [0.5, 1] }, 800).onfinish = () => (isBusy = false);
        }",
    ))
    .passes("animation-is-over", "click = 'Go'\nclick = 'Go'\nsee = '++'");
    site.page(&page(
        "const part = out.attachShadow({ mode: 'open' }).appendChild(document.createElement('div'));
        go.onclick = () => {
            if (part.getAnimations().length) return;
            part.append('+');
            part.animate({ opacity: [0.5, 1] }, 900);
        }",
    ))
    .passes("animation-in-a-component-is-over", "click = 'Go'\nclick = 'Go'\nsee = '++'");
}

fn a_look_hurries_no_timer_that_gives_the_server_time(site: &mut Site) {
    let page = |script: &str| {
        format!(
            "<p id=out></p><button id=go>Go</button><script>
            const sleep = (time) => new Promise((done) => setTimeout(done, time));
            const serverTime = async (options) => +(await (await fetch('/now', options)).text());
            go.onclick = async () => {{ {script} }}</script>"
        )
    };
    site.page(&page("for (const text of ['One', 'Two', 'Three']) await sleep(300), out.textContent = text"))
        .passes("each-stage-shows", "click = 'Go'\nsee = 'Two'\nsee = 'Three'");
    site.page(&page(
        "const began = await serverTime({ method: 'POST' });
        await sleep(800);
        out.append((await serverTime()) - began > 700 ? 'Indexed' : 'Too soon')",
    ))
    .passes("a-pause-after-a-write", "click = 'Go'\nsee = 'Indexed'");
    site.page(&page(
        "const began = await serverTime();
        await sleep(800);
        out.append((await serverTime()) - began > 700 ? 'Built' : 'Too soon')",
    ))
    .passes("a-pause-after-a-read", "click = 'Go'\nsee = 'Built'");
    site.page(&page(
        "const began = await serverTime();
        for (let tries = 0; tries < 4; tries++) await sleep(500), await serverTime();
        out.append((await serverTime()) - began > 1200 ? 'Ready' : 'Gave up')",
    ))
    .passes("a-few-tries", "click = 'Go'\nsee = 'Ready'");
}

fn the_date_runs_ahead_only_where_the_page_could_tell(site: &mut Site) {
    let page = |script: &str| {
        format!(
            "<p id=out></p><button id=go>Go</button><button id=send>Send</button><script>
            send.onclick = async () => out.append(await (await fetch(`/date?at=${{Date.now()}}`)).text()); {script}</script>"
        )
    };
    site.page(&page("go.onclick = () => setTimeout(() => out.append('Later '), 950)"))
        .passes("never-read", "click = 'Go'\nclick = 'Send'\nsee = 'Later Accepted'");
    site.page(&page(
        "go.onclick = () => setTimeout(() => (localStorage.took = Date.now() - began), 4900, (began = Date.now()))",
    ))
    .passes("not-kept", "click = 'Go'\nreload = true\nclick = 'Send'\nsee = 'Accepted'");
    site.page(&page(
        "out.append(new Date() >= new Date(sessionStorage.at) ? 'Onwards' : '');
        go.onclick = () => setTimeout(() => (sessionStorage.at = new Date().toISOString()), 4900, Date.now())",
    ))
    .passes("kept-as-text", "click = 'Go'\nreload = true\nreload = true\nsee = 'Onwards'");
    site.page(&page(
        "const list = (options) => fetch('/list?name=dates', options).then((answer) => answer.text());
        list().then((text) => out.append(Date.now() >= text.match(/\\d+/)?.[0] ? 'Onwards' : ''));
        go.onclick = () => setTimeout(() => list({ method: 'POST', body: `${Date.now()}` }), 4900, Date.now())",
    ))
    .passes("kept-by-the-server", "click = 'Go'\nreload = true\nsee = 'Onwards'");
    site.page(&page(
        "let last = 0;
        go.onclick = () => { if (Date.now() - last >= 900) out.append('+'); last = Date.now(); setTimeout(() => {}, 950) }",
    ))
    .passes("a-cooldown", "click = 'Go'\nclick = 'Go'\nsee = '++'");
}
