//! What `see` can ask of its matches, beyond their being there.

use super::site::Site;

in_every_engine!(see_checks_traits_and_order);

fn see_checks_traits_and_order(site: &mut Site) {
    markup(site);
    states(site);
    site.page("<ul><li>Al <b>1</b><li>Bo<li hidden>Gone<li>Cy</ul>")
        .passes(
            "texts",
            "see = { role = 'listitem' }, texts = ['Al', { equals = 'Bo' }, { matches = '^C' }]
            see = { role = 'listitem', nth = -1 }, text = 'Cy'
            see = { role = 'listitem', nth = -3 }, text = 'Al'
            not_see = { role = 'listitem', nth = -4 }",
        )
        .fails("out-of-order", "see = { role = 'listitem' }, texts = ['Al', 'Cy', 'Bo']", "\"Cy\" in match 2")
        .fails("one-more", "see = { role = 'listitem' }, texts = ['Al', 'Bo']", "exactly 2 matches");
}

fn markup(site: &mut Site) {
    site.page(
        "<html lang=ko><style>.on { color: red; transition: color 0.6s step-end }</style>
        <a href=/docs/old class='tab once'><span>Docs</span></a>
        <button aria-expanded=false onclick=\"this.className = 'on'; this.ariaExpanded = true\">More</button>
        <button onclick=\"this.className = 'on'; fetch('/reply?status=409&delay=700').then(() => this.className = '')\">Star</button>",
    )
    .passes(
        "markup",
        "see = { css = 'html' }, attributes = { lang = 'ko' }
        see = 'Docs', class = 'once tab', attributes = { href = { matches = '^/docs' }, target = { absent = true } }
        click = 'More'
        see = 'More', class = 'on', attributes = { aria-expanded = true }, style = { color = '#f00', font-weight = 400 }",
    )
    .fails("part-of-a-value", "see = 'Docs', attributes = { href = '/docs' }", "`href` = \"/docs/old\"")
    .fails("not-absent", "see = 'Docs', attributes = { href = { absent = true } }", "no attribute `href`")
    .fails("part-of-a-class", "see = 'Docs', class = 'on'", "\"tab once\"")
    .fails("style-in-transition", "click = 'More'\nsee = 'More', style = { color = 'black' }", "rgb(255, 0, 0)")
    .lapses("class-rolled-back", "click = 'Star'\nsee = 'Star', class = 'on'", 2, "when a request was refused");
}

fn states(site: &mut Site) {
    site.page(
        "<label>Name <input id=field></label><label>Code <input readonly></label><p>Note</p>
        <div role=tablist><button role=tab aria-selected=true>One</button><button role=tab>Two</button></div>
        <button onclick='field.focus()'>Edit</button><button onclick='field.focus(); setTimeout(() => field.blur(), 300)'>Slip</button>",
    )
    .passes(
        "states",
        "see = 'Name', focused = false, editable = true
        see = 'Code', editable = false
        see = 'One', selected = true
        see = 'Two', selected = false
        click = 'Edit'
        see = 'Name', focused = true",
    )
    .fails("focus-slips", "click = 'Slip'\nsee = 'Name', focused = true", "focused = false")
    .fails("read-only", "see = 'Code', editable = true", "editable = false")
    .fails("no-field", "see = 'Note', editable = false", "cannot be editable")
    .fails("not-selected", "see = 'Two', selected = true", "selected = false");
}
