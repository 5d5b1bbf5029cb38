//! A page that is large or busy is slow, and only one that never answers is frozen.

use super::site::Site;

in_every_engine!(a_slow_page_is_not_frozen);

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
