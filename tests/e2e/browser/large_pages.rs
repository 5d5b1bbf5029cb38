//! A page that is large or busy is slow, and only one that never answers is frozen.

use super::site::Site;

in_every_engine!(a_slow_page_is_not_frozen);
in_every_engine!(a_large_page_is_read_only_where_it_could_match: devtools DevTools, firefox Firefox);

/// Draws `count` of `item`, in which `${n}` is its number, and says which was clicked.
fn many(count: usize, around: &str, item: &str) -> String {
    format!(
        "<p id=out>Ready</p><{around} id=all></{around}><script>
        all.innerHTML = Array.from({{ length: {count} }}, (_, n) => `{item}`).join('');
        onclick = ({{ target }}) => out.textContent = `Picked ${{target.value}}`;
        </script>"
    )
}

fn a_slow_page_is_not_frozen(site: &mut Site) {
    site.is_parallel = false;
    let button = "<button value=${n}>Item ${n}</button>";
    let row = format!("<tr><td>Row</td><td>${{n}} EUR</td><td>{button}</td></tr>");
    let nest = format!("{}{button}{}", "<div>".repeat(249), "</div>".repeat(249));
    let steps = "click = 'Item 150'
        see = { matches = 'Picked 15[0]' }
        not_see = 'Item none'
        click = 'Absent'";
    for (id, html) in [("table", many(10_000, "table", &row)), ("deep", many(200, "div", &nest))] {
        site.page(&html).fails(id, steps, "could not click \"Absent\"");
    }
    // Each of its timers needs a turn of its own, between looks that take seconds.
    let late = "<script type=module>
        await new Promise((done) => setTimeout(done, 1500));
        for (let turn = 0; turn < 30; turn++) await new Promise((done) => setTimeout(done, 50));
        out.innerHTML = '<button value=next>Next</button>';
        </script>";
    site.page(&(many(25_000, "div", button) + late)).passes("late", "click = 'Next'\nsee = 'Picked next'");
    site.page(
        "<button onclick='for (const end = Date.now() + 7000; Date.now() < end;); this.after(`Sorted`)'>Sort</button>",
    )
    .passes("long-task", "click = 'Sort', timeout = '1s'\nsee = 'Sorted'");
    site.page("<label>Name <input id=field></label><button onclick='this.after(`${field.labels}`)'>Ask</button>")
        .passes(
            "own-labels",
            "fill = { role = 'textbox', name = 'Name' }, with = 'Ann'\nclick = 'Ask'\nsee = 'NodeList'",
        );
}

fn a_large_page_is_read_only_where_it_could_match(site: &mut Site) {
    let rest = "<style>.unit::after { content: ' kg' } .icon::before { content: 'Archive' }</style>
        <p>Sub<i hidden>-</i><b>total</b> <span class=unit>12</span></p>
        <button class=icon value=styled></button><button value=lent>Add <input value=seven></button>
        <script>document.querySelector('input').value = 'eight'</script>";
    site.page(&(many(4000, "div", "<button value=${n}>Item ${n}</button>") + rest))
        .passes("across-elements", "see = 'Subtotal 12 kg'\nnot_see = 'Subtotal 13'")
        .passes("named-by-a-style", "click = 'Archive'\nsee = 'Picked styled'")
        .passes("named-by-a-field", "see = { role = 'button', name = 'Add eight' }")
        .fails("in-another-case", "click = 'item 3999'", "the nearest is \"Item 3999\"");
}
