//! Widgets that a page draws work by the words that a person sees. Each page imitates a popular structure.

use super::site::Site;

in_every_engine!(drawn_widgets_work_by_their_words);

fn drawn_widgets_work_by_their_words(site: &mut Site) {
    options(site);
    hidden_fields(site);
    several_choices(site);
    long_lists(site);
    stand_ins(site);
    sliders(site);
    dates(site);
    editors(site);
    switches(site);
    drags(site);
    leaving(site);
    clipboard(site);
}

const STYLE: &str = "<style>.box { border: 1px solid; width: 300px; min-height: 30px; position: relative }
    .popup { position: absolute; background: white; width: 300px; z-index: 1 }
    .tiny { position: absolute; width: 1px; height: 1px; padding: 0; border: 0; opacity: 0 }
    .bare { border: 0; background: none; width: 40px }</style><p id=out></p>";

fn styled(html: &str) -> String {
    format!("{STYLE}{html}")
}

fn options(site: &mut Site) {
    site.page(&styled(
        "<p onclick=\"out.append('Wrong')\">Korea</p><ul role=listbox aria-label=Other><li role=option>Peru</ul>
        <div class=box role=combobox aria-label=Country aria-controls=read onclick='plain.hidden = false'></div>
        <div class=popup id=plain hidden onclick='out.append(event.target.textContent)'>
          <div id=read role=listbox style='height: 0; overflow: hidden'><div role=option>Korea</div></div>
          <div>Korea</div><div><b>Guinea</b>-Bissau</div></div>
        <div class=box role=combobox aria-label=Dead aria-controls=rows></div><div id=rows>Chad</div>
        <div class=box role=combobox aria-label=Food aria-controls=foods onclick='foods.hidden = false'></div>
        <div class=popup id=foods role=listbox hidden><div>Fruit</div><div role=option>Fig</div></div>",
    ))
    .passes("no-role", "select = 'Country', option = 'Korea'\nsee = 'Korea', count = 3\nnot_see = 'Wrong'")
    .fails("part-of-an-option", "select = 'Country', option = 'Guinea'", "could not choose")
    .fails("another-lists-option", "select = 'Dead', option = 'Peru'", "could not choose")
    .fails("words-on-the-page", "select = 'Dead', option = 'Chad'", "could not choose")
    .fails("a-heading", "select = 'Food', option = 'Fruit'", "could not choose");
}

fn hidden_fields(site: &mut Site) {
    site.page(&styled(
        "<label for=country>Country</label>
        <div class=box onclick='menu.hidden = false'><span id=shown data-placeholder>Pick one</span> ▾
          <input id=country class=tiny role=combobox></div>
        <div id=menu class=popup hidden><div role=option
          onclick='shown.replaceWith(textContent); menu.hidden = true'>Korea</div></div>
        <div class=box><p>We ship to Peru</p><input class=bare role=combobox aria-label=Origin></div>
        <div><input class=tiny role=combobox aria-label=Unseen></div>
        <button role=combobox aria-label=Size value=3>Large</button>",
    ))
    .passes(
        "drawn-value",
        "see = 'Country', value = ''
        select = 'Country', option = 'Korea'
        see = { label = 'Country' }, value = 'Korea'
        see = 'Size', value = 'Large'",
    )
    .passes("by-its-prompt", "select = 'Pick one', option = 'Korea'\nsee = 'Country', value = 'Korea'")
    .fails("not-empty", "select = 'Country', option = 'Korea'\nsee = 'Country', value = ''", "\"Korea\"")
    .fails("prompt-is-no-value", "see = 'Country', value = 'Pick one'", "seen: \"\"")
    .fails("neighbour-is-no-value", "see = 'Origin', value = 'We ship to Peru'", "seen: \"\"")
    .fails("nothing-drawn", "select = 'Unseen', option = 'Korea'", "a person cannot see it");
}

fn several_choices(site: &mut Site) {
    let page = |closes: bool| {
        styled(&format!(
            "<div id=list class=box role=combobox aria-label=Toppings aria-expanded=false aria-controls=menu
              onclick='show(menu.hidden)'><span id=Basil>Basil</span> <span id=Kale hidden>Kale</span>
              <span id=Leek hidden>Leek</span></div>
            <div id=menu class=popup role=listbox hidden><p role=option>Basil<p role=option>Kale<p role=option>Leek</div>
            <button onclick=\"out.append('Saved')\">Save</button><script>
            const show = (open) => {{ menu.hidden = !open; list.ariaExpanded = open }};
            menu.onclick = ({{ target }}) => {{ window[target.textContent.trim()].hidden ^= 1; show(!{closes}) }};
            onkeydown = ({{ key }}) => void (key == 'Escape' && show(false));
            </script>"
        ))
    };
    let steps = "select = 'Toppings', option = ['Basil', 'Kale', 'Leek']
        see = 'Toppings', value = 'Basil, Kale, Leek'
        click = 'Save'
        see = 'Saved'";
    site.page(&page(true)).passes("closes-each-time", steps);
    site.page(&page(false)).passes("stays-open", steps).fails(
        "opened-by-a-click",
        "click = 'Toppings'\nclick = 'Save'",
        "is covered by",
    );
}

fn long_lists(site: &mut Site) {
    site.page(&styled(
        "<input role=combobox aria-label=City aria-controls=found
          oninput=\"found.innerHTML = value == 'Oslo' ? '<p role=option>Oslo' : `<p>No <b>${value}</b>`\">
        <div id=found role=listbox onclick=\"out.append('Chosen')\"></div>
        <button role=combobox aria-label=Floor aria-controls=floors onclick='floors.hidden = false'>None</button>
        <div id=floors role=listbox hidden style='height: 100px; overflow: auto'
          onscroll='row.textContent = Math.floor(scrollTop / 200)'><div style='height: 1000px'>
          <div id=row role=option style='position: sticky; top: 0' onclick='out.append(`Floor ${textContent}`)'>0</div></div></div>",
    ))
    .passes("searched-for", "select = 'City', option = 'Oslo'\nsee = 'Chosen'")
    .passes("scrolled-to", "select = 'Floor', option = '3'\nsee = 'Floor 3'")
    .faults("not-found", "select = 'City', option = 'Rome', timeout = '1s'\nsee = 'Chosen'", "could not choose");
}

fn stand_ins(site: &mut Site) {
    site.page(&styled(
        "<label for=a>Size</label><div class=box role=combobox onclick='menu.hidden = false'><select id=a hidden></select></div>
        <label for=b>Colour</label><select id=b hidden></select><div class=box role=combobox onclick='menu.hidden = false'></div>
        <label for=c>Lost</label><select id=c hidden></select>
        <div class=box role=combobox aria-label=Other onclick='menu.hidden = false'></div>
        <div id=menu hidden><p role=option onclick=\"out.append('Chosen')\">Any</div>",
    ))
    .passes("drawn-around", "select = 'Size', option = 'Any'\nsee = 'Chosen'")
    .passes("drawn-after", "select = 'Colour', option = 'Any'\nsee = 'Chosen'")
    .fails("the-next-field", "select = 'Lost', option = 'Any'", "a person cannot see it");
    site.page(
        "<div><div><label>Name</label></div><input></div><div><label>Email</label> ann@example.com <input></div>
        <div><label>Range</label><input><input></div><div contenteditable><p data-placeholder=Story><br></div>
        <label><span role=checkbox aria-checked=true aria-label=Terms>✓</span>
          <input type=checkbox aria-hidden=true aria-label=Terms class=tiny> Terms</label>",
    )
    .passes(
        "loose-labels",
        "fill = 'Name', with = 'Ann'
        see = 'Name', value = 'Ann'
        fill = 'Story', with = 'Once'
        see = 'Terms', checked = true",
    )
    .fails("label-of-other-words", "fill = 'Email', with = 'x'", "no visible match")
    .fails("label-of-two-fields", "fill = 'Range', with = 'x'", "name no control");
    site.page(
        "<div><p>Body *</p><button aria-haspopup=listbox>Normal</button><button>Bold</button>
          <div contenteditable oninput='out.textContent = `Wrote ${textContent}`'></div></div>
        <div><b>Town</b><input></div><div><b>Code</b> <button>Send</button><input></div>
        <div><b>Street</b><input aria-label=Search></div><p id=out></p>",
    )
    .passes("plain-captions", "fill = 'Town', with = 'Oslo'\nfill = 'Body', with = 'Hi'\nsee = 'Wrote Hi'")
    .fails("caption-beside-a-button", "fill = 'Code', with = 'x'", "no visible match")
    .fails("caption-of-a-named-field", "fill = 'Street', with = 'x'", "name no control");
}

fn sliders(site: &mut Site) {
    site.page(&styled(
        "<div style='width: 20px; height: 20px; background: red'>
          <input class=tiny type=range step=10 aria-label=Volume onchange='out.append(`Volume ${value}`)'></div>
        <div><input class=tiny type=range aria-label=Unseen></div>
        <div class=box role=slider tabindex=0 aria-label=Heat aria-valuenow=20
          onkeydown=\"ariaValueNow = Math.min(90, +ariaValueNow + ({ ArrowUp: 2, ArrowDown: -2 }[event.key] ?? 0))\"></div>
        <div class=box role=slider aria-label=Painted aria-valuenow=1.0 aria-valuetext=$1.00></div>",
    ))
    .passes(
        "sliders",
        "fill = 'Volume', with = '70'
        see = 'Volume 70'
        fill = 'Heat', with = '84'
        fill = 'Heat', with = '80'
        see = 'Heat', value = '80'
        see = 'Painted', value = '1'
        see = 'Painted', value = '$1.00'",
    )
    .fails("between-steps", "fill = 'Volume', with = '75'", "a value of the field's type")
    .fails("no-thumb", "fill = 'Unseen', with = '70'", "a person cannot see it")
    .fails("takes-no-keys", "fill = 'Painted', with = '2'", "did not take the focus")
    .faults("past-the-end", "fill = 'Heat', with = '96'\nsee = 'Heat', value = '96'", "it stopped at \"90\"");
}

fn dates(site: &mut Site) {
    site.page(
        "<div role=group aria-label=Arrival><span role=spinbutton tabindex=0 aria-valuemax=12>mm</span>/<span
          role=spinbutton tabindex=0 aria-valuemax=31>dd</span>/<span role=spinbutton tabindex=0 aria-valuemax=9999>yyyy</span></div>
        <div role=group aria-label=Guests><input type=number><input type=number></div><script>
        let typed;
        addEventListener('focusin', () => (typed = ''));
        onkeydown = ({ key, target }) => void (+(typed += key) <= target.ariaValueMax && (target.textContent = typed));
        </script>",
    )
    .passes(
        "segments",
        "fill = 'Arrival', with = '03/14/2031'
        see = 'Arrival', value = '03/14/2031'
        fill = 'Arrival', with = '2032-11-05'
        see = 'Arrival', value = '11/05/2032'",
    )
    .fails("no-such-month", "fill = 'Arrival', with = '14/03/2031'", "a value of the field's type")
    .fails("separate-fields", "fill = 'Guests', with = '1 2'", "no visible match");
}

fn editors(site: &mut Site) {
    site.page(&styled(
        "<div class=box onclick='keys.focus()'><textarea id=keys class=tiny aria-label=Query></textarea><div id=lines>old</div></div>
        <div class=box><textarea class=tiny aria-label=Trap></textarea></div><script>
        let isAll = false;
        keys.onkeydown = ({ key, ctrlKey, metaKey }) => {
          if (key == 'Delete' && isAll) lines.textContent = '';
          isAll = key == 'a' && (ctrlKey || metaKey);
        };
        keys.oninput = () => { lines.append(keys.value); keys.value = '' };
        </script>",
    ))
    .passes("editor", "fill = 'Query', with = 'select 1'\nsee = { equals = 'select 1' }")
    .fails("not-an-editor", "fill = 'Trap', with = 'x'", "did not take the focus")
    .fails("no-value-of-its-own", "see = 'Query', value = ''", "no visible match");
}

fn switches(site: &mut Site) {
    site.page(&styled(
        "<div style='width: 40px' onclick='dark.checked ^= 1'><input id=dark class=tiny type=checkbox aria-label=Dark>
          <div style='height: 20px; background: grey'></div></div>
        <div class=box><input class=tiny type=checkbox aria-label=Unseen checked></div>",
    ))
    .passes("switch", "check = 'Dark'\nsee = 'Dark', checked = true")
    .fails("no-switch", "see = 'Unseen', checked = true", "no visible match");
}

fn drags(site: &mut Site) {
    site.page(
        "<style>p { padding: 20px; user-select: none } .lifted p { pointer-events: none }</style>
        <div id=list><p id=card>Card<p id=slot>Slot</div><h1 id=out></h1><div id=veil hidden style='position: fixed; inset: 0'></div>
        <p onpointerdown='veil.hidden = false'>Veiled</p><script>
        card.onpointerdown = () => {
          const hold = setTimeout(() => (list.className = 'lifted'), 150);
          onpointermove = () => clearTimeout(hold);
        };
        onpointerup = ({ y }) => list.className && y > slot.offsetTop + slot.offsetHeight / 2 && out.append('Moved');
        </script>",
    )
    .passes("held-then-dragged", "drag = 'Card', to = 'Slot'\nsee = 'Moved'")
    .fails("covered-target", "drag = 'Veiled', to = 'Slot'", "covered by div#veil");
}

fn leaving(site: &mut Site) {
    site.file("away.html", "<h1>Away</h1>")
        .page(
            "<a href=away.html>Inbox</a><input id=draft aria-label=Draft>
            <script>onbeforeunload = (event) => void (draft.value && event.preventDefault())</script>",
        )
        .passes(
            "stays",
            "open = '/away.html'
            open = '$PAGE'
            click = 'Draft'
            fill = 'Draft', with = 'Hello'
            click = 'Inbox', dialog = 'dismiss'
            reload = true, dialog = 'dismiss'
            back = true, dialog = 'dismiss'
            open = '/away.html', dialog = 'dismiss'
            see = 'Draft', value = 'Hello'
            click = 'Inbox', dialog = 'accept'
            see = 'Away'",
        )
        .fails("nothing-to-lose", "click = 'Inbox', dialog = 'dismiss'", "no dialog opened");
}

fn clipboard(site: &mut Site) {
    site.page(
        "<button onclick=\"navigator.clipboard.writeText('abc').then(() => out.append('Copied'))\">Copy</button>
        <button onclick='navigator.clipboard.readText().then((text) => out.append(` ${text}`))'>Paste</button><p id=out></p>",
    )
    .passes("clipboard", "click = 'Copy'\nsee = 'Copied'\nclick = 'Paste'\nsee = 'Copied abc'");
}
