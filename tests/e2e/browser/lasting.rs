//! An assertion must last, unless it gave way, a timer took it, or it is `fleeting`.

use super::site::Site;

in_every_engine!(an_assertion_must_last: devtools DevTools, firefox Firefox);
in_every_engine!(what_a_loop_draws_is_the_work_of_what_ran_before_it: devtools DevTools, firefox Firefox);

/// Long enough for the assertion to be made first, on a busy machine too.
const ASK: &str = "<h1>Shop</h1><p id=out></p><script>
    const ask = (status = 200) => fetch(`/reply?delay=900&status=${status}`, { method: 'POST' });
    const show = (text) => (out.textContent = text)</script>";

fn with_button<'a>(site: &'a mut Site, on_click: &str) -> &'a mut Site {
    site.page(&format!("{ASK}<button onclick=\"{on_click}\">Go</button>"))
}

fn an_assertion_must_last(site: &mut Site) {
    let see_milk = "click = 'Go'\nsee = 'Milk'";
    site.file("next.html", "<h1>Next page</h1>");

    with_button(site, "show('Milk'); ask(422).then(() => setTimeout(show, 300, ''))")
        .lapses("rolled-back", see_milk, 2, "\"Milk\" did not last: it held, and ended when a request was refused")
        .lapses(
            "rolled-back-before-an-action",
            &format!("{see_milk}\nclick = 'Go'\nsee = 'Shop'"),
            2,
            "fleeting = true",
        )
        .lapses("no-way-was-given", &format!("{see_milk}\nsee = 'Shop'"), 2, "did not last")
        .passes("said-to-be-fleeting", "click = 'Go'\nsee = 'Milk', fleeting = true\nsee = 'Shop'")
        .passes("denied-next", &format!("{see_milk}\nnot_see = 'Milk'"));
    with_button(site, "show('Milk'); ask().then(() => setTimeout(show, 700, ''))").passes("a-toast", see_milk);
    with_button(site, "show('Milk'); ask().then(() => show('Bought'))")
        .passes("gave-way", &format!("{see_milk}\nsee = 'Bought'"));
    with_button(site, "show('Milk'); ask().then(() => (out.innerHTML = '<b>Milk</b>')); setTimeout(show, 3000, '')")
        .passes("drawn-again-and-then-timed-out", see_milk);
    with_button(
        site,
        "show('Milk'); out.animate({ opacity: 0 }, { delay: 700, duration: 99 }).onfinish = () => show(''); ask()",
    )
    .passes("animated-away", see_milk);

    with_button(site, "show('Milk'); ask(422).then(function fade() { (out.style.opacity ||= 1) > 0.5 ? requestAnimationFrame(fade) : show(''); out.style.opacity -= 0.02 })")
        .lapses("rolled-back-frame-by-frame", see_milk, 2, "refused");
    with_button(site, "show('Milk'); setInterval(() => {}, 150); fetch('/drip?content-type=text/event-stream', { method: 'POST' }).then(async ({ body }) => { const reader = body.getReader(); while (!(await reader.read()).done); show('') })")
        .lapses("rolled-back-by-a-stream", see_milk, 2, "answered");
    with_button(site, "show('Milk'); setTimeout(() => (out.dispatchEvent(new Event('change')), show('')), 3000)")
        .passes("a-toast-with-an-event-of-the-pages", see_milk);

    with_button(site, "show('Milk'); ask().then(() => (location = 'next.html'))").lapses(
        "thrown-out",
        see_milk,
        2,
        "when a request was answered",
    );
    with_button(site, "show('Milk'); ask().then(() => setTimeout(() => (location = 'next.html'), 2000))")
        .passes("delayed-redirect", &format!("{see_milk}\nnot_see = 'Next page'"));
    with_button(site, "show('Milk'); ask(409).then(() => show('')); setTimeout(() => (location = 'next.html'), 4000)")
        .lapses("rolled-back-before-a-redirect", see_milk, 2, "refused");

    with_button(site, "show('Milk'); setTimeout(() => out.after('Error'), 3000)").lapses(
        "a-late-error",
        &format!("{see_milk}\nnot_see = 'Error'"),
        3,
        "the absence of \"Error\" did not last",
    );
    with_button(site, "ask().then(() => (document.querySelector('h1').textContent = 'Lost'))").lapses(
        "about-to-go",
        "click = 'Go'\nsee = 'Shop'",
        2,
        "when a request was answered",
    );
    site.page(&format!("{ASK}<input aria-label=Name oninput=\"ask().then(() => (this.value = ''))\">")).lapses(
        "a-value-reset",
        "fill = 'Name', with = 'Ann'\nsee = { label = 'Name' }, value = 'Ann'",
        2,
        "the value",
    );
    site.page(&format!("{ASK}<script>show('No notes'); ask().then(() => show('Milk'))</script>")).lapses(
        "placeholder",
        "see = 'No notes'\nsee = 'Shop'",
        1,
        "did not last",
    );
}

fn what_a_loop_draws_is_the_work_of_what_ran_before_it(site: &mut Site) {
    let see_milk = "click = 'Go'\nsee = 'Milk'";
    let looping = |start: &str, on_click: &str| {
        format!(
            "{ASK}<button onclick=\"show(state = 'Milk'); {on_click}\">Go</button><script>
            let state = '';
            const draw = () => out.textContent == state || show(state);
            const sleep = (time) => new Promise((done) => setTimeout(done, time));
            {start}</script>"
        )
    };
    let interval = "setInterval(draw, 100)";
    let roll_back = "ask(422).then(() => (state = ''))";
    for (id, start) in [
        ("interval", interval),
        ("slow-interval", "setInterval(draw, 1000)"),
        ("timer-loop", "(async () => { for (;;) draw(await sleep(300)) })()"),
        ("frame-loop", "(function frame() { draw(); requestAnimationFrame(frame) })()"),
    ] {
        site.page(&looping(start, roll_back)).lapses(id, see_milk, 2, "refused");
    }
    site.page(&looping(interval, "ask().then(() => sleep(200)).then(() => sleep(200, (state = '')))")).lapses(
        "dropped-after-a-timer",
        see_milk,
        2,
        "when a request was answered",
    );

    site.page(&looping(interval, "ask(); setTimeout(() => sleep(300, (state = '')), 2000)"))
        .passes("a-toast-with-a-timer", see_milk);
    site.page(&looping(
        "let ends = Infinity; setInterval(() => draw(Date.now() > ends && (state = '')), 100)",
        "ask(); ends = Date.now() + 3000; sleep(4000)",
    ))
    .passes("a-toast-that-is-swept-up", see_milk);
    site.page(&looping(
        interval,
        "ask(); const once = setInterval(() => (clearInterval(once), show(state = '')), 3000)",
    ))
    .passes("a-toast-with-an-interval", see_milk);
}
