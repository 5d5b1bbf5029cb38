//! Addresses, history, statuses and tabs.

use super::site::Site;

in_every_engine!(steps_follow_the_page_where_it_goes);

fn steps_follow_the_page_where_it_goes(site: &mut Site) {
    site.file("second.html", "<title>Second page</title><h1>Arrived</h1><button onclick='window.close()'>Finish</button>")
        .page(
            "<title>Start</title><h1>Home</h1><p id=out></p><a href='second.html?b=2&a=1#top'>Next</a>
            <a href='/reply?delay=400&body=Slow'>Crawl</a><a href='/reply?status=404&body=Lost'>Dead</a>
            <a href='/reply?status=204'>Nothing</a><a href='#part'>Jump</a>
            <button onclick=\"history.pushState(0, '', '/routed')\">Route</button>
            <form method=post action='/reply?status=303&location=/second.html'><button>Post</button></form>
            <a href=second.html target=_blank>Tab</a><button onclick=\"window.open('second.html')\">Popup</button>
            <a href='/reply?delay=300&body=Manual' target=help>Named</a><a href='/reply?status=500&body=Sorry' target=_blank>Bad tab</a>
            <script>out.append(`Visit ${(sessionStorage.visits = Number(sessionStorage.visits ?? 0) + 1)}`)</script>",
        )
        .passes(
            "history",
            "reload = true
            see = 'Visit 2'
            click = 'Next'
            url = '/second.html'
            url = '/second.html?a=1&b=2#top'
            title = 'Second page'
            back = true
            click = 'Nothing'
            click = 'Jump'
            url = '#part'
            click = 'Route'
            url = { matches = '^/rou' }
            back = true
            url = '$PAGE#part'
            click = 'Post'
            see = 'Arrived'",
        )
        .passes(
            "statuses",
            "click = 'Dead', status = 404
            see = 'Lost'
            open = '/reply?status=503&body=Closed', status = 503
            reload = true, status = 503
            see = 'Closed'",
        )
        .passes(
            "tabs",
            "click = 'Tab'
            not_see = 'Home'
            click = 'Finish'
            click = 'Popup'
            see = 'Arrived'
            click = 'Finish'
            see = 'Visit 1'",
        )
        .fails("old-page", "click = 'Crawl'\nsee = 'Home'", "did not see")
        .fails("old-tab", "click = 'Named'\nsee = 'Home'", "did not see")
        .fails("wrong-query", "click = 'Next'\nurl = '/second.html?a=1'", "b=2")
        .fails("wrong-title", "title = 'Second'", "\"Start\"")
        .faults("no-earlier-page", "back = true\nnot_see = 'Home'\nopen = '$PAGE'\nsee = 'Home'", "no earlier page")
        .faults("error-page", "click = 'Dead'\nsee = 'Lost'", "answered 404")
        .faults("error-page-in-a-tab", "click = 'Bad tab'\nsee = 'Sorry'", "answered 500")
        .faults("other-status", "open = '$PAGE', status = 403\nsee = 'Home'", "another status")
        .faults("no-answer", "open = '/hang-up'\nsee = 'Home'", "/hang-up failed");

    site.page("<h1>Admin</h1><script>setTimeout(() => location.replace('second.html'), 300)</script>").faults(
        "sent-away",
        "url = '$PAGE', timeout = '1s'\nreload = true\nsee = 'Arrived'",
        "/second.html\"",
    );
    site.page("<input aria-label=Draft><script>onbeforeunload = (event) => event.preventDefault()</script>")
        .passes("asked-to-stay", "click = 'Draft'\ntype = 'x'\nopen = '/second.html'\nsee = 'Arrived'");
}

fn subdomains(site: &mut Site) {
    let open = "open = 'http://acme.localhost:{{web.port}}$PAGE'";
    site.page("<h1>Shop</h1>").passes("same", &format!("{open}\nsee = 'Shop'\n{}", open.replace("open", "url"))).fails(
        "other",
        &format!("{open}\n{}", open.replace("open", "url").replace("acme", "zenith")),
        "zenith.localhost",
    );
}
in_every_engine!(subdomains: devtools DevTools);
