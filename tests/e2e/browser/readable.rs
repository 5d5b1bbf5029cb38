//! `see` means that a person could read it. Each broken page stands beside the healthy one that is most like it.

use super::site::Site;

in_every_engine!(covered_text_is_not_seen);
in_every_engine!(faint_text_is_not_seen);
in_every_engine!(generated_text_is_judged_like_any_other);
in_every_engine!(each_match_of_a_long_count_is_judged: devtools DevTools, firefox Firefox);
in_every_engine!(see_scrolls_as_a_person_would);
in_every_engine!(icons_words_and_roles_are_as_a_person_has_them);
in_every_engine!(an_in_means_one_row);

const FAINT: &str = "nearly the colour of what is behind it";
const DARK: &str = "data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22 width=%2240%22 height=%2240%22%3E\
    %3Crect width=%2240%22 height=%2240%22 fill=%22%23123%22/%3E%3C/svg%3E";

fn veiled(style: &str) -> String {
    format!(
        "<h1>Reports</h1><input aria-label=Name value=Ann><ul><li>Pea<li>Pea</ul>
        <div id=veil style='position: fixed; inset: 0; {style}'></div>"
    )
}

fn covered_text_is_not_seen(site: &mut Site) {
    let all = "see = 'Reports'\nsee = { role = 'heading' }\nsee = 'Name', value = 'Ann'\nsee = 'Pea', count = 2";
    site.page(&veiled("background: white"))
        .fails("opaque", "see = 'Reports'", "h1 is there, but is covered by div#veil")
        .fails("by-role", "see = { role = 'heading' }", "covered by div#veil")
        .fails("counted", "see = 'Pea', count = 2", "covered by div#veil")
        .fails("field", "see = 'Name', value = 'Ann'", "covered by div#veil")
        .fails("still-there", "not_see = 'Reports'", "still there");
    site.page(&veiled("background: rgb(0 0 0 / .8)")).passes("dimmed", all);
    site.page(&veiled("background: oklch(0 0 0 / .4); backdrop-filter: blur(1px)")).passes("frosted", all);
    site.page(&veiled("background: white; pointer-events: none"))
        .fails("ghost", "see = 'Reports'", "covered by div#veil")
        .fails("ghost-on-a-field", "see = 'Name', value = 'Ann'", "covered by div#veil");
    site.page(&veiled("background: white; pointer-events: none; z-index: -1")).passes("ghost-behind", all);
    site.page(&veiled(&format!("background: url(\"{DARK}\")"))).fails("picture", "see = 'Reports'", "div#veil");
    site.page(&(veiled("background: white") + "<script>setTimeout(() => veil.remove(), 500)</script>"))
        .passes("leaves", all);
    site.page(
        &(veiled("background: repeating-linear-gradient(red, blue 9px); animation: turn 1s linear infinite")
            + "<style>@keyframes turn { to { background-position: 0 333px } }</style>"),
    )
    .fails("moving", "see = 'Reports'", "div#veil");

    let card = |paint: &str| {
        format!(
            "<style>a::after {{ content: ''; position: absolute; inset: 0; {paint} }}</style>
            <div style='position: relative'><p>Blue lamp</p><a href=# style='background: gold'>Buy</a></div>"
        )
    };
    site.page(&card("")).passes("stretched-link", "see = 'Blue lamp'\nsee = 'Buy'");
    site.page(&card("background: white")).fails("pseudo", "see = 'Blue lamp'", "covered by a");
    site.page("<style>main::after { content: ''; position: fixed; inset: 0; background: #eee; pointer-events: none }</style><main><p>Paid</main>")
        .fails("pseudo-of-an-ancestor", "see = 'Paid'", "covered by what main draws");

    site.page(
        "<p style='color: #737373'>Behind</p><p style='position: fixed; top: 50%; left: 48%; margin: 0'>Under</p>
        <dialog id=box style='width: 400px; height: 200px'>Sure?</dialog>
        <style>::backdrop { background: rgb(0 0 0 / .8) }</style><script>box.showModal()</script>",
    )
    .passes("modal", "see = 'Sure?'\nsee = 'Behind'")
    .fails("under-a-modal", "see = 'Under'", "covered by dialog#box");

    site.page(
        "<style>div { position: relative; margin: 20px } .on { position: absolute; left: 0; top: 0; margin: 0 }</style>
        <div><input id=mail value=a@b style='padding: 14px'><label for=mail class=on style='pointer-events: none'>Mail</label></div>
        <div>Notifications<b class=on style='background: red; top: -6px'>3</b></div>
        <div><pre style='margin: 0'>let total</pre><textarea class=on style='background: none; color: transparent'></textarea></div>
        <div><input type=checkbox aria-label=Agree checked><i class=on style='width: 24px; height: 24px; background: blue'></i></div>
        <div style='z-index: 0; color: white'><i class=on style='inset: 0; background: navy; z-index: -1'></i>On a pill</div>
        <div>Twice<p class=on style='background: white'>Twice</p></div>
        <div id=host>Slotted</div><script>
        host.attachShadow({ mode: 'open' }).innerHTML = '<p style=\"background: black; color: white\">Shaded <slot></slot></p>'</script>",
    )
    .passes(
        "layered-widgets",
        "see = 'Mail'
        see = 'Mail', value = 'a@b'
        see = 'Notifications'
        see = 'let total'
        see = 'Agree', checked = true
        see = 'On a pill'
        see = 'Twice'
        see = 'Shaded Slotted'",
    );
    site.page(
        "<p>Paid</p><div id=host></div><script>host.attachShadow({ mode: 'open' }).innerHTML =
        '<div id=veil style=\"position: fixed; inset: 0; background: white\"></div>'</script>",
    )
    .fails("cover-in-a-component", "see = 'Paid'", "covered by div#veil");

    let frame = "<div style='height: 2000px'></div><iframe title=Pay srcdoc='<p style=margin-top:900px>Paid'></iframe>";
    let paid = "see = { text = 'Paid', in = 'Pay' }";
    site.page(&(veiled("background: rgb(0 0 0 / .3)") + frame)).passes("dimmed-frame", paid);
    site.page(&(veiled("background: white") + frame)).fails("covered-frame", paid, "covered by div#veil");
}

fn faint_text_is_not_seen(site: &mut Site) {
    let texture =
        "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><rect width='9' height='9' fill='#eee'/></svg>";
    site.file("texture.svg", texture)
        .page("<body style='background: #000 url(texture.svg)'><p style='color: #333'>Dark</p><p style='color: #eee'>Pale</p>")
        .passes("on-a-texture", "see = 'Dark'")
        .faults("in-a-textures-colour", "not_see = 'Error'\nsee = 'Pale', timeout = '1s'", "colour");
    site.page(&format!(
        "<style>p {{ margin: 4px }} .white {{ color: white !important }}</style>
        <p style='color: #ccc'>Muted</p><button disabled style='opacity: .5'>Disabled</button>
        <p class=white style='background: linear-gradient(#024, #036)'>On a gradient</p>
        <p class=white style='background: url(\"{DARK}\")'>On a picture</p>
        <div style='position: relative'><img src='{DARK}' width=200 height=40>
            <p style='position: absolute; top: 0; color: white'>On a hero 🎉</p></div>
        <p style='color: white; text-shadow: 0 0 2px black'>Shadowed</p>
        <p style='color: white; -webkit-text-stroke: 1px black'>Outlined</p>
        <p style='color: transparent; background: linear-gradient(red, blue); background-clip: text'><b>Painted</b></p>
        <p style='color: oklch(1 0 0); background: oklch(.3 .1 250)'>Modern</p>
        <p style='color: white; mix-blend-mode: difference; background: black'>Blended</p>
        <svg height=30><rect width=200 height=30 fill=navy /><text y=20 fill=white>Drawn</text></svg>
        <p>Home <span style='color: #f4f4f4'>/</span> Shop</p>
        <p style='color: white'>White</p><p style='color: #f4f4f4'>Nearly</p><p>Total: <b class=white>42</b></p>
        <p style='color: white; background: url(missing.png)'>No picture</p>
        <p style='color: #123; background: url(\"{DARK}\")'>Dark on dark</p>
        <p style='color: transparent; background: linear-gradient(#fff, #fefefe); background-clip: text'>Bleached</p>
        <p style='opacity: .04'>Ghostly</p><svg height=30><text y=20 fill=white>Undrawn</text></svg>
        <input type=submit value=Send style='color: white; background: white'>"
    ))
    .passes(
        "legible",
        "see = 'Muted'
        see = 'Disabled'
        see = 'On a gradient'
        see = 'On a picture'
        see = 'On a hero 🎉'
        see = 'Shadowed'
        see = 'Outlined'
        see = 'Painted'
        see = 'Modern'
        see = 'Blended'
        see = 'Drawn'
        see = 'Home / Shop'
        see = 'Total:'",
    )
    .fails("white", "see = 'White'", FAINT)
    .fails("nearly-white", "see = 'Nearly'", FAINT)
    .fails("in-part", "see = 'Total: 42'", FAINT)
    .fails("in-an-element", "see = { css = 'p', text = 'Total' }, text = '42'", FAINT)
    .fails("picture-missing", "see = 'No picture'", FAINT)
    .fails("dark-picture", "see = 'Dark on dark'", FAINT)
    .fails("bleached", "see = 'Bleached'", FAINT)
    .fails("ghostly", "see = 'Ghostly'", FAINT)
    .fails("undrawn", "see = 'Undrawn'", FAINT)
    .fails("caption", "see = 'Send'", FAINT)
    .fails("still-there", "not_see = 'White'", "still there");
    site.page("<html style='color-scheme: dark'><p>Light</p><p style='color: #181820'>Dark</p>")
        .passes("dark-theme", "see = 'Light'")
        .fails("dark-on-dark", "see = 'Dark'", FAINT);

    site.page(&format!(
        "<img alt=Ann src='{DARK}'><img alt=Bob src=missing.png width=40 height=40>
        <p id=avatar style='position: relative'>AL<img src='{DARK}' alt='' style='position: absolute; left: 0'></p>
        <p id=wrapper><img src=missing.png width=40 height=40></p>
        <p role=img aria-label=Di style='height: 40px; background: url(absent.png)'></p><div style='height: 9000px'></div>
        <img alt=Cy loading=lazy src='/reply?content-type=image/svg%2Bxml&body=%3Csvg xmlns=%22http://www.w3.org/2000/svg%22 width=%229%22 height=%229%22/%3E'>"
    ))
    .passes("loaded", "see = { role = 'img', name = 'Ann' }\nsee = { role = 'img', name = 'Cy' }")
    .passes("over-its-initials", "see = { css = '#avatar' }")
    .fails("wrapped", "see = { css = '#wrapper' }", "has not loaded")
    .fails("background", "see = { role = 'img', name = 'Ann' }\nsee = { role = 'img', name = 'Di' }", "has not loaded")
    .fails("not-loaded", "see = { role = 'img', name = 'Bob' }", "its picture \"missing.png\" has not loaded");
}

fn generated_text_is_judged_like_any_other(site: &mut Site) {
    site.page(&format!(
        "<style>p {{ position: relative }} p::after {{ content: attr(title) }} .pale::after {{ color: white }}
        .badge::after {{ background: navy }} .forced::after {{ color: white !important }} .dark::after {{ color: black }}
        .hanging::after {{ position: absolute; top: 40px }} .shadowed::after {{ text-shadow: 0 0 2px black }}
        .lead::before {{ content: 'Leading'; color: #fcfcfc }}</style>
        <p title=Plain></p><p title=Badge class='pale badge'></p><p title=Inked class=dark style='color: white'></p>
        <p title=Pictured class=pale style='background: url(\"{DARK}\")'></p><p title=Shadowed class='pale shadowed'></p>
        <p title=Hanging class='pale hanging'>&nbsp;</p><div style='height: 60px; background: navy'></div>
        <p title=White class=pale></p><p title=42 class=pale>Total: </p><p title=Forced class=forced>Beside </p>
        <p class=lead></p><p title=Sunk class='dark badge'></p>
        <style>[title=Sunk]::after {{ background: black }}</style>"
    ))
    .passes("legible", "see = 'Plain'\nsee = 'Badge'\nsee = 'Inked'\nsee = 'Pictured'\nsee = 'Shadowed'\nsee = 'Hanging'")
    .fails("white", "see = 'White'", FAINT)
    .fails("in-part", "see = 'Total: 42'", FAINT)
    .fails("important", "see = 'Forced'", FAINT)
    .fails("before", "see = 'Leading'", FAINT)
    .fails("on-its-own-background", "see = 'Sunk'", FAINT)
    .fails("still-there", "not_see = 'White'", "still there");
}

fn each_match_of_a_long_count_is_judged(site: &mut Site) {
    let list = |style: &str, odd: &str| {
        let rows = "<li>Pea</li>".repeat(100);
        format!(
            "<style>li {{ position: relative }} i {{ position: absolute; inset: 0 }}</style><ul style='{style}'>{rows}{odd}{rows}</ul>"
        )
    };
    let count = "see = 'Pea', count = 201";
    let on_a_picture = format!("color: white; background: url(\"{DARK}\")");
    site.page(&list("", "<li id=odd style='color: white'>Pea</li>"))
        .fails("white", count, "li#odd is there, but has nearly the colour")
        .fails("white-by-role", "see = { role = 'listitem' }, count = 201", FAINT);
    site.page(&list("", "<li style='color: white; text-shadow: 0 0 2px black'>Pea</li>")).passes("shadowed", count);
    site.page(&list("", "<li>Pea<i style='background: white'></i></li>")).fails("covered", count, "covered by i");
    site.page(&list("", "<li>Pea<i style='background: #0002'></i></li>")).passes("tinted", count);
    site.page(&list(&on_a_picture, "<li style='color: #123'>Pea</li>")).fails("dark-on-a-picture", count, FAINT);
    site.page(&list(&on_a_picture, "<li style='color: gold'>Pea</li>")).passes("light-on-a-picture", count);
    let pictures = format!("<img alt=Pea src='{DARK}'>").repeat(100);
    site.page(&format!("{pictures}<img alt=Pea src=missing.png>{pictures}")).fails(
        "not-loaded",
        "see = { role = 'img' }, count = 201",
        "\"missing.png\" has not loaded",
    );
}

fn see_scrolls_as_a_person_would(site: &mut Site) {
    let fading = |hidden: &str, shown: &str| {
        format!(
            "<div style='height: 3000px'></div><section id=plans style='{hidden}; transition: opacity .2s'><h2>Pricing</h2></section>
            <script>new IntersectionObserver(([it]) => it.isIntersecting && (plans.style.{shown})).observe(plans)</script>"
        )
    };
    site.page(&fading("opacity: 0", "opacity = 1")).passes("fades-in", "see = 'Pricing'");
    site.page(&fading("visibility: hidden", "visibility = ''"))
        .passes("appears", "see = { role = 'heading' }, count = 1");
    site.page(&fading("opacity: 0", "opacity = 0")).fails("never-fades-in", "see = 'Pricing'", "cannot see it");

    let rows = "<li>Pea</li>".repeat(200);
    site.page(&format!(
        "<header style='position: sticky; top: 0; height: 100px; background: #eee'>Shop</header>
        <p id=out>Unmoved</p><div style='height: 480px'></div><p>Terms apply</p><ul>{rows}</ul>
        <div style='height: 90px; overflow: auto'><pre>{}The end</pre></div><div style='height: 300px'></div><p>Last line</p>
        <footer id=bar style='position: fixed; inset: auto 0 0; height: 200px; background: #eee'></footer>
        <script>onscroll = () => scrollY && (out.textContent = 'Moved')</script>",
        "line\n".repeat(90)
    ))
    .passes("only-when-needed", "see = 'Shop'\nsee = 'Pea', count = 200\nnot_see = 'Moved'")
    .passes("from-under-a-bar", "see = 'Terms apply'\nsee = 'The end'\nsee = 'Moved'")
    .fails("always-under-a-bar", "see = 'Last line'", "covered by footer#bar");
}

fn icons_words_and_roles_are_as_a_person_has_them(site: &mut Site) {
    site.page(
        "<style>i { font-family: 'Material Icons' } b { font-family: Lexicon }</style><p id=out></p>
        <button onclick=\"out.append('Removed')\"><i>delete</i> Remove</button><button><i>close</i></button>
        <button>\u{f0001} Print</button><b>archive</b><p>неоплачен απλήρωτο 𞤀𞤣𞤤𞤢 ٣٫٥ 已保存</p>",
    )
    .passes(
        "icons",
        "click = 'Remove'\nclick = 'close'\nclick = 'Print'\nsee = 'Removed'\nsee = 'archive'\nnot_see = 'delete'",
    )
    .fails("icon-is-no-text", "see = 'delete'", "no visible match")
    .passes("words", "see = '保存'\nnot_see = 'оплачен'\nnot_see = 'πλήρωτο'\nnot_see = '𞤣𞤤𞤢'\nnot_see = '٥'");

    site.page(
        "<header>Site</header><article><header>Post</header><aside>Note</aside><footer>By</footer></article>
        <section>Plain</section><section aria-label=Named>Part</section><div role='fancy button' aria-label=Go>Go</div>
        <table><tr><th>Name<th>Age<tr><th>Ann<td>31</table><table role=grid><tr><td>A1</table>
        <table role=presentation><tr><td>Layout</table><ul role=tablist><li>Tab</ul>",
    )
    .passes(
        "roles",
        "see = { role = 'banner' }, count = 1
        see = { role = 'region' }, count = 1
        see = { role = 'rowheader', name = 'Ann' }
        see = { role = 'columnheader' }, count = 2
        see = { role = 'cell' }, count = 1
        see = { role = 'gridcell', name = 'A1' }
        see = { role = 'button', name = 'Go' }
        not_see = { role = 'contentinfo' }
        not_see = { role = 'complementary' }
        not_see = { role = 'listitem' }",
    );
}

fn an_in_means_one_row(site: &mut Site) {
    let several = "`in` fits several rows";
    site.page(
        "<nav><ol><li>bob@example.com</ol></nav><section><p>Invited bob@example.com and Cy Lee</p><table>
        <tr><td>old.bob@example.com<td>Admin<tr><td>bob@example.com<td>Guest<td>bob@example.com
        <tr><td>Ann Lee<td>Owner<tr><td>Ann Ray<td>Guest<tr><td>Cy Lee (away)<td>Editor</table></section>
        <ul><li>Food<ul><li>Eggs <b>6</b><li>Eggs benedict <b>2</b></ul></ul>",
    )
    .passes(
        "whole",
        "see = { text = 'Guest', in = 'bob@example.com' }
        not_see = { text = 'Admin', in = 'bob@example.com' }
        not_see = { text = 'Admin', in = { role = 'row', text = 'bob@example.com' } }
        not_see = { text = 'Admin', in = 'Cy Lee' }
        see = { css = 'b', in = { role = 'listitem', text = 'Eggs' } }, text = '6'
        see = { text = 'Guest', in = { text = 'Ann', nth = 2 } }
        see = { text = 'Guest', in = { role = 'row' } }, count = 2",
    )
    .fails("wrong-row", "see = { text = 'Admin', in = 'bob@example.com' }", "no visible match")
    .fails("ambiguous", "see = { text = 'Owner', in = 'Ann' }", "2. tr \"Ann Ray Guest\"")
    .fails("ambiguous-absence", "not_see = { text = 'Editor', in = 'Ann' }", several)
    .fails("ambiguous-action", "click = { text = 'Owner', in = { role = 'row', text = 'Ann' } }", several);
}
