//! `in` reaches into iframes, of this site or another.

use super::site::Site;

in_every_engine!(an_iframe_is_entered_by_naming_it);

fn an_iframe_is_entered_by_naming_it(site: &mut Site) {
    site.file(
        "inner.html",
        "<input aria-label=Card id=card><button onclick=\"out.append(`Paid ${card.value}`)\">Pay</button>
        <button onclick='missing()'>Break</button><p id=out></p>
        <button onclick=\"setTimeout(() => fetch('/reply?status=500'), 600)\">Later</button>
        <div role=combobox aria-label=Bank onclick='bank.hidden = false'>Choose</div>
        <p id=bank role=option hidden onclick=\"out.append(' by North')\">North</p>",
    )
    .page(
        "<iframe title=Near src=inner.html height=300></iframe><div style='height: 2000px'></div>
        <iframe title=Far src=$TWIN/inner.html height=300 style='border: 20px solid; padding: 20px'></iframe>",
    );
    for (id, frame) in [("same-site", "'Near'"), ("other-site", "{ css = '[title=Far]' }")] {
        let steps = "fill = { label = 'Card', in = FRAME }, with = '42'
            type = '43'
            click = { role = 'button', name = 'Pay', in = FRAME }
            select = { label = 'Bank', in = FRAME }, option = 'North'
            see = { text = 'Paid 4243 by North', in = FRAME }
            not_see = 'Declined'";
        site.passes(id, &steps.replace("FRAME", frame));
    }
    site.fails("not-named", "see = 'Pay'", "searched only when `in` names it")
        .fails("absence-looks-inside", "not_see = 'Break'", "\"Break\" was still there")
        .fails("two-frames", "not_see = { text = 'Pay', in = { css = 'iframe' } }", "must name one iframe")
        .faults(
            "exception-inside",
            "click = { text = 'Break', in = 'Far' }\nsee = { text = 'Pay', in = 'Far' }",
            "missing is not defined",
        )
        .faults(
            "timer-inside",
            "click = { text = 'Later', in = 'Near' }\nsee = { text = 'Pay', in = 'Near' }",
            "answered 500",
        );
    site.file("outer.html", "<iframe src=$TWIN/inner.html></iframe>")
        .page("<h1>Till</h1><iframe src=outer.html height=400></iframe>")
        .fails("absence-at-any-depth", "see = 'Till'\nnot_see = { role = 'button', name = 'Pay' }", "still there")
        .with("never = ['Break']")
        .faults("never-at-any-depth", "see = 'Till'", "`never` forbids")
        .page("<h1>Till</h1><iframe src=inner.html hidden></iframe><iframe src=inner.html width=0 height=0 frameborder=0></iframe>")
        .passes("absent-if-the-frame-is-hidden", "see = 'Till'\nnot_see = 'Break'");
    site.page("<iframe title=Under srcdoc='<button>Pay</button>'></iframe><div id=veil style='position: fixed; inset: 0'></div>")
        .fails("covered-frame", "see = { text = 'Pay', in = 'Under' }\nclick = { text = 'Pay', in = 'Under' }", "div#veil");
}
