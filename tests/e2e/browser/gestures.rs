//! Scrolling, other clicks and going forward, and what an action leaves outside the document.

use super::site::Site;

in_every_engine!(scrolling_finds_what_is_not_drawn_yet);
in_every_engine!(clicks_take_buttons_and_keys);
in_every_engine!(documents_copies_and_downloads_are_asserted);

fn scrolling_finds_what_is_not_drawn_yet(site: &mut Site) {
    site.page(
        "<div id=list role=list aria-label=Rows style='height: 200px; overflow: auto'>
        <div style='height: 2000px; position: relative'><p id=row style='position: absolute'>Row 0</div></div><script>
        let timer;
        const draw = () => { row.style.top = `${list.scrollTop}px`; row.textContent = `Row ${Math.floor(list.scrollTop / 200)}` };
        list.onscroll = () => { clearTimeout(timer); timer = setTimeout(draw, 300) }</script>",
    )
    .passes("virtual", "scroll = { text = 'Row 7', in = 'Rows' }\nsee = 'Row 7'\nscroll = 'Row 2'\nsee = 'Row 2'")
    .fails("not-in-the-list", "scroll = 'Row 70'", "could not scroll to \"Row 70\"");
    site.page(
        "<main id=feed></main><p id=end>Loading</p><script>let pages = 0;
        new IntersectionObserver(async ([{ isIntersecting }]) => {
          if (!isIntersecting) return;
          await fetch('/reply?delay=50');
          feed.insertAdjacentHTML('beforeend', `<p style='height: 1000px'>Page ${++pages}`);
        }).observe(end)</script>",
    )
    .passes("lazy", "scroll = 'Page 3'\nsee = 'Page 3'");
}

fn clicks_take_buttons_and_keys(site: &mut Site) {
    site.page(
        "<p id=file>report.pdf</p><p>Plain</p><p id=out></p>
        <button onclick=\"location = '?next'\">Leave</button><script>
        file.oncontextmenu = (event) => { event.preventDefault(); out.append(' menu') };
        file.onclick = ({ shiftKey, altKey }) => out.append(` ${+shiftKey}${+altKey}`)</script>",
    )
    .passes(
        "clicks",
        "right_click = 'report.pdf'
        click = 'report.pdf', holding = 'Shift'
        click = 'report.pdf', holding = ['Shift', 'Alt']
        click = 'report.pdf'
        see = 'menu 10 11 00'",
    )
    .passes("the-browsers-own-menu", "right_click = 'Plain'\nclick = 'report.pdf'\nsee = '00'")
    .passes(
        "released-on-the-next-page",
        "click = 'Leave', holding = 'Shift'\nurl = '?next'\nclick = 'report.pdf'\nsee = '00'",
    );
}

fn documents_copies_and_downloads_are_asserted(site: &mut Site) {
    site.page(
        "<a href=?two>Load</a> <button onclick=\"history.pushState(0, '', '?two')\">Route</button>
        <button onclick=\"setTimeout(() => location = '?two', 1500)\">Later</button>",
    )
    .passes(
        "kept",
        "click = 'Route'\nreloaded = false\nback = true\nforward = true\nreloaded = false\nurl = '?two'\nsee = 'Load'",
    )
    .passes("loaded", "click = 'Load'\nreloaded = true\nback = true\nforward = true\nurl = '?two'\nsee = 'Load'")
    .fails("not-kept", "click = 'Load'\nreloaded = false", "the page was loaded anew")
    .fails("not-loaded", "click = 'Route'\nreloaded = true", "the page was not loaded anew")
    .faults("loaded-late", "click = 'Later'\nreloaded = false\nurl = '?two'\nsee = 'Load'", "seen: a new document")
    .fails("nothing-ahead", "forward = true", "no later page");
    site.page(
        "<button onclick=\"navigator.clipboard.writeText('invite-7')\">Copy</button>
        <a href='/reply?body=a&content-disposition=attachment;filename=sales.csv'>Export</a>",
    )
    .passes("copied", "click = 'Copy'\nclipboard = 'invite-7'")
    .fails("copied-another", "click = 'Copy'\nclipboard = 'invite-8'", "the clipboard was not right")
    .fails("copied-nothing", "clipboard = 'invite-7'", "the page has copied nothing")
    .passes("named", "download = 'Export', name = 'sales.csv'")
    .faults("misnamed", "download = 'Export', name = 'sales'", "seen: \"sales.csv\"");
}
