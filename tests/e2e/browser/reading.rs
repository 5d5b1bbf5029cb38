//! `see`, `not_see` and `never` go by the text that a person can read.

use super::site::Site;

in_every_engine!(only_readable_text_counts);

fn only_readable_text_counts(site: &mut Site) {
    site.page(
        "<p>Total: <b>42</b><i> euros</i></p><p>wide&nbsp;\n  gap</p><p>Cafe\u{301} \u{1112}\u{1161}\u{11ab}글 🎉</p>
        <p style='text-transform: uppercase'>loud</p><p>11 tickets, 3.50 each, unsaved, -7 degrees</p><p>저장되었습니다</p>
        <style>.new::after { content: ' (new)' }</style><p class=new>Lamp</p><p>one<br>two</p>
        <div style='height: 30px; overflow: auto'><p style='margin-top: 200px'>Scrolled away</p></div>
        <p style='background: linear-gradient(red, blue); background-clip: text; color: transparent'>Gradient</p>
        <div style='display: contents'>Boxless</div><svg><text y=20>Drawn</text></svg><input type=submit value=Send>
        <p style='margin-top: 3000px'>Far below</p>",
    )
    .passes(
        "readable",
        "see = 'Total: 42 euros'
        see = 'wide gap'
        see = 'Caf\u{e9} 한글 🎉'
        see = 'LOUD'
        see = 'loud'
        see = '저장'
        see = 'Lamp (new)'
        see = 'one two'
        see = 'Scrolled away'
        see = 'Gradient'
        see = 'Boxless'
        see = 'Drawn'
        see = 'Send'
        see = 'Far below'
        not_see = 'total'
        not_see = '1 tickets'
        not_see = '50 each'
        not_see = 'saved'
        not_see = '11 ticket'
        not_see = '7 degrees'",
    )
    .fails("still-there", "not_see = 'Far below'", "still there");

    site.page(
        "<p>Balance -$5.00</p><div style='height: 0; contain: paint'><p>Contained</p></div>
        <svg><text y=20 fill=transparent>Unfilled</text></svg><div style='height: 5000px'></div>
        <section style='content-visibility: auto'><p style='margin-top: 300px'>Drawn later</p></section>",
    )
    .passes(
        "painted",
        "see = 'Drawn later'\nsee = '-$5.00'\nnot_see = '$5.00'\nnot_see = '5.00'\nnot_see = 'Contained'\nnot_see = 'Unfilled'",
    );
    site.page(
        "<body style='overflow: hidden'><dialog id=box>Sure?</dialog><button onclick='box.show()'>Ask</button>
        <p style='margin-top: 3000px'>Out of reach</p>",
    )
    .passes("locked", "not_see = 'Out of reach'\nclick = 'Ask'\nsee = 'Out of reach'");

    site.page(
        "<h1>Shown</h1><p hidden>Secret</p><p style='visibility: hidden'>Secret</p>
        <div style='opacity: 0'><p>Secret</p></div><p style='color: transparent'>Secret</p><p style='font-size: 0'>Secret</p>
        <p style='position: absolute; left: -9999px'>Secret</p><p style='position: fixed; top: 100%'>Secret</p>
        <p style='position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0)'>Secret</p>
        <div style='height: 0; overflow: hidden'>Secret</div><p style='clip-path: inset(50%)'>Secret</p>
        <p style='transform: scale(0)'>Secret</p><p style='text-indent: -9999px'>Secret</p>
        <div style='transform: rotateY(180deg); backface-visibility: hidden'><p>Secret</p></div>
        <details><summary>More</summary>Secret</details><dialog>Secret</dialog><div popover>Secret</div>
        <input value=Secret placeholder=Secret><textarea>Secret</textarea><select><option>A<option>Secret</select>
        <template>Secret</template><noscript>Secret</noscript><i title=Secret aria-label=Secret>i</i>",
    )
    .passes("unreadable", "see = 'Shown'\nnot_see = 'Secret'\nclick = 'More'\nsee = 'Secret', count = 1");
    site.page("<p style='opacity: 0'>Paid</p>").fails("says-it-is-hidden", "see = 'Paid'", "a person cannot see it");

    site.page(
        "<p id=order>Order A-317 placed</p><a href='/reply?body=Receipt'>Open</a><input aria-label=Code><li>Pea<li>Pea",
    )
    .passes(
        "saved-values",
        r"see = { matches = 'Order (A-\d+)' }, save = 'code'
            see = { css = '#order' }, text = 'placed', save = 'line'
            fill = 'Code', with = '{{code}}/{{line}}'
            see = 'Code', value = 'A-317/Order A-317 placed'
            see = 'Pea', count = 2
            see = 'Open', attribute = 'href', save = 'link'
            open = '{{link}}'
            see = 'Receipt'",
    )
    .fails("wrong-count", "see = 'Pea', count = 1", "2 matches")
    .fails("wrong-text", "see = { css = '#order' }, text = { matches = 'B-' }", "Order A-317 placed")
    .fails("no-attribute", "see = 'Open', attribute = 'rel', save = 'it'", "an attribute `rel`");

    site.page(
        "<p id=out>Ready</p><p hidden>Oops</p>
        <button onclick=\"out.textContent = 'Oops'; requestAnimationFrame(() => requestAnimationFrame(() => out.textContent = 'Fine'))\">Go</button>",
    )
    .with("never = ['Oops']")
    .passes("never-shown", "see = 'Ready'")
    .with("never = [{ matches = 'Oo+ps' }]")
    .faults("shown-for-a-frame", "click = 'Go'\nsee = 'Fine'", "`never` forbids");
}
