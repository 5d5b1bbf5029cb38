//! Timers that earlier actions began have their turn before an action leaves the page, however it does that.

use super::site::Site;

in_every_engine!(late_timers_run_before_a_link_is_followed);
in_every_engine!(late_timers_run_in_frames_popups_and_beside_a_router);
in_every_engine!(late_timers_run_before_a_form_or_a_script_leaves);

fn late_timers_run_before_a_link_is_followed(site: &mut Site) {
    let page = |script: &str| {
        format!(
            "<h1>Notes</h1><p id=out></p><button id=go>Go</button><a id=help href=help.html>Help</a> <a href=#top>Top</a>
            <script>const later = (work) => setTimeout(work, 4900); {script}</script>"
        )
    };
    let leave = "click = 'Go'\nclick = 'Help'\nsee = 'Help centre'";
    site.file(
        "help.html",
        "<h1>Help centre</h1><script>document.write(`Draft [${localStorage.draft ?? ''}]`)</script>",
    );

    site.page(&page("go.onclick = () => later(async () => { await null; missing() })"))
        .faults("autosave-throws", leave, "missing is not defined")
        .faults(
            "left-by-the-keyboard",
            "click = 'Go'\npress = 'Tab'\npress = 'Enter'\nsee = 'Help centre'",
            "missing is not defined",
        );
    site.page(&page("go.onclick = () => later(() => fetch('/reply?status=500&delay=200', { method: 'PUT' }))")).faults(
        "autosave-is-refused",
        leave,
        "answered 500",
    );
    site.page(&page(
        "let clicks = 0; onclick = () => void clicks++; go.onclick = () => later(() => (localStorage.draft = `${clicks} clicks`))",
    ))
    .passes("autosave-works", &format!("{leave}\nsee = 'Draft [2 clicks]'\nback = true\nsee = 'Notes'"));
    site.page(&page("go.onclick = () => later(() => (location = '/reply?body=Elsewhere'))"))
        .passes("ahead-of-a-delayed-redirect", &format!("{leave}\nback = true\nsee = 'Notes'"));
    site.page(&page("go.onclick = () => later(() => {}); help.onclick = () => void setTimeout(() => missing(), 2000)"))
        .passes("the-links-own-timeout", leave);
    site.page(&page(
        "go.onclick = () => later(() => (localStorage.draft = 'new'), (localStorage.draft = 'old'));
        help.onclick = () => localStorage.removeItem('draft')",
    ))
    .passes("discarded-by-the-link", &format!("{leave}\nsee = 'Draft []'"));
    site.page(&page(
        "go.onclick = () => { out.innerHTML = '<a href=help.html>Undo</a>'; later(() => (localStorage.draft = 'sent')) }",
    ))
    .passes("undone-by-leaving", "click = 'Go'\nclick = 'Undo'\nsee = 'Draft []'");

    let undo = "go.onclick = () => {
        out.innerHTML = '<button onclick=out.after(`Undone`)>Undo</button>';
        later(() => out.replaceChildren());
    };";
    let stay = |link: &str| format!("click = 'Go'\nclick = '{link}'\nclick = 'Undo'\nsee = 'Undone'");
    site.page(&page(&format!("{undo} onclick = (event) => event.target != help")))
        .passes("a-routers-link", &stay("Help"))
        .passes("a-link-within-the-page", &stay("Top"));
    site.page(&page(&format!("{undo} navigation.addEventListener('navigate', (event) => event.intercept())")))
        .passes("an-intercepted-link", &stay("Help"));
}

fn late_timers_run_before_a_form_or_a_script_leaves(site: &mut Site) {
    let page = |status: u16| {
        format!(
            "<h1>Editor</h1><p>Loaded <script>document.write(sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1)</script></p>
            <form action=/echo method=post enctype=multipart/form-data>
              <textarea aria-label=Draft name=draft id=draft></textarea><input type=hidden name=revision id=revision value=first>
              <input type=file aria-label=Picture name=picture><button name=submit value=publish>Post</button>
              <button type=button onclick='new FormData(form); revision.value = `chosen`; HTMLFormElement.prototype.submit.call(form); revision.value = `reset`'>Send</button>
              <button formmethod=get formaction=done.html>Search</button>
            </form>
            <button onclick='location = `done.html`'>Assign</button><button onclick='location.replace(`done.html`)'>Replace</button>
            <button onclick='location.reload()'>Reload</button><button onclick='history.back()'>Return</button>
            <button onclick='fetch(`/reply`).then(() => setTimeout(() => location = `done.html`, 300))'>Slowly</button>
            <button onclick='fetch(`/reply`, {{ method: `DELETE` }}).then(() => location = `done.html`)'>Delete</button>
            <script>draft.oninput = () => {{
              clearTimeout(window.timer);
              timer = setTimeout(() => fetch('/reply?status={status}', {{ method: 'PUT' }}).then(() => revision.value = 'second'), 4900);
            }}</script>"
        )
    };
    let ways = [
        ("post-fails", "post", "click = 'Post'\nsee = 'publish'"),
        ("get-fails", "get", "click = 'Search'\nurl = '/done.html?draft=Hi&revision=first&picture='\nsee = 'Done'"),
        ("assign-fails", "assign", "click = 'Assign'\nsee = 'Done'\nback = true\nsee = 'Editor'"),
        ("replace-fails", "replace", "click = 'Replace'\nsee = 'Done'\nback = true\nsee = 'Start'"),
        ("reload-fails", "reload", "click = 'Reload'\nsee = 'Loaded 3'"),
        ("history-fails", "history", "click = 'Return'\nsee = 'Start'"),
        ("delayed-fails", "delayed", "click = 'Slowly'\nsee = 'Done'"),
        ("unwatched-fails", "unwatched", "click = 'Slowly'\nopen = '/done.html'\nsee = 'Done'"),
    ];
    let write = "open = '/start.html'\nopen = '$PAGE'\nfill = 'Draft', with = 'Hi'";
    site.file("start.html", "<h1>Start</h1>").file("done.html", "<h1>Done</h1>").file("cat.txt", "Miaow");

    site.page(&page(500)).passes("discarded-by-a-write", &format!("{write}\nclick = 'Delete'\nsee = 'Done'"));
    for (id, _, leave) in ways {
        site.faults(id, &format!("{write}\n{leave}"), "answered 500");
    }
    site.page(&page(200));
    for (_, id, leave) in ways {
        site.passes(id, &format!("{write}\n{leave}"));
    }
    site.page(&page(200).replace("fetch('/reply?status=200', { method: 'PUT' })", "Promise.resolve()"))
        .passes("a-field-that-is-reset-after-sending", &format!("{write}\nclick = 'Send'\nsee = 'chosen'"));
    site.page(&page(200)).passes(
        "all-of-the-form-is-sent",
        &format!(
            "{write}\nupload = 'Picture', file = 'cat.txt'\nclick = 'Post'
            see = 'name=\"draft\" Hi'\nsee = 'name=\"revision\" second'\nsee = 'filename=\"cat.txt\"'\nsee = 'Miaow'"
        ),
    );
}

fn late_timers_run_in_frames_popups_and_beside_a_router(site: &mut Site) {
    let editor = "<input aria-label=Draft oninput='setTimeout(() => fetch(`/reply${location.search}`, { method: `PUT` }), 4900)'>
        <a href=done.html>Here</a> <a href=done.html target=_top>Whole</a> <button onclick=window.close()>Close</button>
        <script>navigation.addEventListener('navigate', (event) => event.hashChange && event.intercept())</script>";
    site.file("editor.html", editor).file("done.html", "<h1>Done</h1>");
    let page = |status: u16| {
        let editor = format!("editor.html?status={status}");
        format!(
            "<h1>Desk</h1><iframe title=Editor src={editor}></iframe><a href=done.html>Outside</a>
            <a href={editor}>Alone</a> <button onclick='window.open(`{editor}`)'>Apart</button>"
        )
    };
    let inside = "in = { css = 'iframe' }";
    let write = format!("fill = {{ label = 'Draft', {inside} }}, with = 'Hi'");
    let ways = [
        (
            "router-fails",
            "router",
            "click = 'Alone'\nfill = 'Draft', with = 'Hi'\nclick = 'Here'\nsee = 'Done'".to_owned(),
        ),
        (
            "popup-fails",
            "popup",
            "click = 'Apart'\nfill = 'Draft', with = 'Hi'\nclick = 'Close'\nsee = 'Desk'".to_owned(),
        ),
        (
            "frame-fails",
            "frame",
            format!("{write}\nclick = {{ text = 'Here', {inside} }}\nsee = {{ text = 'Done', {inside} }}"),
        ),
        ("outside-fails", "outside", format!("{write}\nclick = 'Outside'\nsee = 'Done'")),
        ("whole-fails", "whole", format!("{write}\nclick = {{ text = 'Whole', {inside} }}\nsee = 'Done'")),
    ];

    site.page(&page(500));
    for (id, _, steps) in &ways {
        site.faults(id, steps, "answered 500");
    }
    site.page(&page(200));
    for (_, id, steps) in &ways {
        site.passes(id, steps);
    }
}
