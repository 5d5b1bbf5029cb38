//! Fields, keys, lists and files.

use super::site::Site;

in_every_engine!(forms_take_what_a_person_could_enter);

fn forms_take_what_a_person_could_enter(site: &mut Site) {
    fields(site);
    choices(site);
    files(site);
}

fn fields(site: &mut Site) {
    site.page(
        "<form onsubmit=\"out.append(`Sent ${who.value}`); return false\"><input id=who aria-label=Name value=old></form>
        <textarea aria-label=Notes oninput='echo.textContent = value'></textarea><p id=echo></p>
        <input type=date aria-label=Day><input type=number aria-label=Age><input aria-label=Id readonly>
        <div contenteditable aria-label=Story>old <b>words</b></div>
        <h2 contenteditable aria-label=Heading onblur='contentEditable = false'>Untitled</h2><p id=out></p>
        <script>onkeydown = ({ ctrlKey, shiftKey, code }) => void (ctrlKey && shiftKey && code == 'KeyY' && out.append('Chord'))</script>",
    )
    .passes(
        "fill",
        r#"fill = 'Name', with = '김민수 👩‍💻'
        see = 'Name', value = '김민수 👩‍💻'
        not_see = '김민수'
        fill = 'Name', with = ''
        see = 'Name', value = ''
        fill = 'Notes', with = "up\ndown"
        see = 'up down'
        fill = 'Day', with = '2031-02-28'
        see = 'Day', value = '2031-02-28'
        fill = 'Heading', with = 'Renamed'
        fill = 'Story', with = 'Once'
        see = 'Story', value = 'Once'
        not_see = 'Once'
        see = 'Renamed'"#,
    )
    .passes(
        "keys",
        "click = 'Name'
        press = 'Control+a'
        type = 'Hi, 한글 🎉!?'
        press = 'Backspace'
        press = 'Enter'
        see = { matches = '^Sent Hi, 한글 🎉!$' }
        press = 'Tab'
        type = 'next'
        see = 'Notes', value = 'next'
        press = 'Control+Shift+y'
        see = 'Chord'",
    )
    .fails("read-only", "fill = 'Id', with = '7'", "is read-only")
    .fails("not-a-date", "fill = 'Day', with = 'tomorrow'", "ISO date")
    .fails("wrong-value", "see = 'Name', value = 'ol'", "\"old\"");
}

fn choices(site: &mut Site) {
    site.page(
        "<label><input type=checkbox checked> News</label><label><input type=checkbox style='display: none'> Dressed</label>
        <input type=checkbox aria-label=Clear style='opacity: 0'><input type=checkbox aria-label=Stuck onclick='return false'>
        <button role=switch aria-checked=false onclick='ariaChecked = true'>Dark</button><button disabled>Off</button>
        <label>Size <select onchange='out.append(value)'><option>Small<option value=xl>Large<option disabled>Huge</select></label>
        <select multiple aria-label=Days><option>Mon<option selected>Tue<option>Wed</select>
        <div role=combobox aria-label=City onclick='setTimeout(() => cities.hidden = false, 50)'>Choose</div>
        <ul id=cities role=listbox hidden><li role=option>Oslo<li role=option>Seoul</ul>
        <ul role=listbox aria-label=Fruit><li role=option>Fig<li role=option>Kiwi<li role=option>Plum</ul><p id=out></p>
        <script>onclick = ({ target }) => void (target.role == 'option' && out.append(` ${target.textContent}`))</script>",
    )
    .passes(
        "choices",
        "check = 'News'
        see = 'News', checked = true
        uncheck = 'News'
        see = 'News', checked = false
        check = 'Dressed'
        check = 'Clear'
        check = 'Dark'
        see = { role = 'checkbox', name = 'Clear' }, checked = true, enabled = true
        see = 'Off', enabled = false
        select = 'Size', option = 'Large'
        see = 'Size', value = 'Large'
        select = 'Days', option = ['Mon', 'Wed']
        see = 'Days', value = 'Mon, Wed'
        select = 'City', option = 'Seoul'
        select = 'Fruit', option = 'Plum'
        see = 'xl Seoul Plum'",
    )
    .fails("stuck-box", "check = 'Stuck'", "left it as it was")
    .fails("not-checked", "see = 'Dark', checked = true", "checked = false")
    .fails("disabled-option", "select = 'Size', option = 'Huge'", "only offers \"Small\", \"Large\"");
}

fn files(site: &mut Site) {
    site.file("note.txt", "hello")
        .page(
            "<script>const show = async ({ target }) => out.append(` ${target.name}:${await target.files[0].text()}`)</script>
            <input type=file name=plain aria-label=Plain onchange='show(event)'>
            <input type=file name=behind id=behind hidden onchange='show(event)'><button onclick='behind.click()'>Attach</button>
            <button onclick=\"Object.assign(document.createElement('input'), { type: 'file', name: 'loose', onchange: show }).click()\">Import</button>
            <a href='/reply?body=a,b&content-disposition=attachment'>Export</a><button>Idle</button><p id=out></p>
            <a download=made.txt onclick=\"href = window.URL.createObjectURL(new Blob(['made here']))\">Make</a>",
        )
        .passes(
            "uploads",
            "upload = 'Plain', file = 'note.txt'
            see = 'plain:hello'
            upload = 'Attach', file = 'note.txt'
            see = 'behind:hello'
            upload = 'Import', file = 'note.txt'
            see = 'loose:hello'",
        )
        .passes(
            "downloads",
            "download = 'Export', to = '{{tmp}}/deep/out.csv'
            file = '{{tmp}}/deep/out.csv', contains = 'a,b'
            download = 'Make', to = '{{tmp}}/made.txt'
            file = '{{tmp}}/made.txt', contains = 'made here'",
        )
        .fails("no-chooser", "upload = 'Idle', file = 'note.txt'", "opened no file input")
        .fails("no-download", "download = 'Idle', to = '{{tmp}}/none'", "the click gave none");
}
