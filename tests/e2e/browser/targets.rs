//! A target means one visible element.

use super::site::Site;

in_every_engine!(a_target_names_what_a_person_would_point_at);

fn a_target_names_what_a_person_would_point_at(site: &mut Site) {
    site.page(
        "<style>.required::after { content: ' *' }</style><h2>Save</h2><button id=save>Save</button>
        <button hidden>Save</button><button id=draft>Save draft</button><button id=icon aria-label=Close>x</button>
        <label class=required for=mail>Email</label><input id=mail><input id=find placeholder=Search>
        <span id=plain data-testid=chip>Plain words</span>
        <ul><li>Tea <button id=tea>Remove</button><li>Jam <button id=jam>Remove</button></ul>
        <section aria-label=Billing><button id=billing>Edit</button></section><button id=other>Edit</button>
        <div id=host>Slotted</div><p id=out></p><script>
        host.attachShadow({ mode: 'open' }).innerHTML = '<button id=inner><slot></slot></button><label>Deep <input></label>';
        onclick = (event) => out.append(` ${event.composedPath().find((it) => it.matches?.('button, input, span')).id}`);
        </script>",
    )
    .passes(
        "every-key",
        "click = 'Save'
        click = 'Close'
        click = { role = 'button', name = { matches = 'dr.ft$' } }
        click = { label = 'Email' }
        click = { placeholder = 'Search' }
        click = 'Plain words'
        click = { testid = 'chip', text = 'words' }
        click = { css = 'li button', nth = 2 }
        click = { role = 'button', in = 'Tea' }
        click = { text = 'Remove', in = { role = 'listitem', text = 'Jam' } }
        click = { role = 'button', name = 'Edit', in = 'Billing' }
        click = 'Slotted'
        see = 'save icon draft mail find plain plain jam tea jam billing inner'
        fill = 'Email *', with = 'a'
        see = 'Email', value = 'a'
        fill = 'Deep', with = 'b'
        see = { label = 'Deep' }, value = 'b'
        not_see = { role = 'link', name = 'Save' }
        not_see = { testid = 'chip', text = 'other' }
        not_see = { text = 'Jam', in = 'Tea' }",
    )
    .fails("several", "click = 'Remove'", "in the row \"Jam Remove\"")
    .fails("part-of-a-name", "click = 'draft'", "the nearest is \"Save draft\"")
    .fails("past-the-last", "click = { css = 'li', nth = 3 }", "only 2 matches")
    .fails("no-such-scope", "click = { text = 'Remove', in = 'Rice' }", "`in` part")
    .fails("bad-selector", "not_see = { css = 'li[' }", "not a selector");

    site.page(
        "<button onclick='box.showModal()'>Delete</button><p id=out></p>
        <dialog id=box><button onclick=\"out.append('Gone'); box.close()\">Delete</button></dialog>",
    )
    .passes("a-modal-narrows-the-choice", "click = 'Delete'\nclick = 'Delete'\nsee = 'Gone'");
}
