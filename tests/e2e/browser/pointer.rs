//! Clicks, hovers and drags are real input, sent once the target can take it.

use super::site::Site;

in_every_engine!(the_pointer_acts_as_a_persons_would);

fn the_pointer_acts_as_a_persons_would(site: &mut Site) {
    clicks(site);
    drags(site);
    site.page(
        "<button onclick=\"out.append(` ${confirm('Sure?')}`)\">Ask</button><button>Quiet</button>
        <button onclick=\"out.append(` ${prompt('Name?', 'Kim')}`)\">Name</button><p id=out></p>",
    )
    .passes(
        "dialogs",
        "click = 'Ask', dialog = 'accept'
        click = 'Ask', dialog = 'dismiss'
        click = 'Name', dialog = 'accept', answer = '민수'
        click = 'Name', dialog = 'accept'
        see = 'true false 민수 Kim'",
    )
    .faults("unexpected-dialog", "click = 'Ask'\nsee = 'false'", "unexpected confirm dialog said \"Sure?\"")
    .fails("missing-dialog", "click = 'Quiet', dialog = 'accept'", "no dialog opened");
}

fn clicks(site: &mut Site) {
    site.page(
        "<style>html { scroll-behavior: smooth } nav:not(:hover) button { display: none }</style>
        <header style='position: sticky; top: 0; height: 55vh; background: white; z-index: 1'><p id=out></p></header>
        <nav>Menu <button>Entry</button></nav><p ondblclick=\"out.append(' twice')\">Title</p>
        <button onclick='setTimeout(() => late.disabled = false, 300)'>Arm</button><button id=late disabled>Late</button>
        <div style='height: 3000px'></div><button>Bottom</button><div style='height: 3000px'></div>
        <script>onclick = ({ target, isTrusted }) => isTrusted && target.matches('button') && out.append(` ${target.textContent}`)</script>",
    )
    .passes(
        "clicks",
        "not_see = 'Entry'
        hover = 'Menu'
        click = 'Entry'
        click = 'Bottom'
        double_click = 'Title'
        click = 'Arm'
        click = 'Late'
        see = 'Entry Bottom twice Arm Late'",
    )
    .fails("disabled", "click = 'Late'", "is disabled");
    site.page("<button>Buy</button><input aria-label=Name><div id=veil style='position: fixed; inset: 0'></div>")
        .fails("covered", "click = 'Buy'", "covered by div#veil")
        .fails("covered-field", "fill = 'Name', with = 'x'", "covered by div#veil");
    site.page("<style>@keyframes run { to { left: 900px } }</style><button style='position: relative; left: 0; animation: run 9s linear infinite'>Run</button>")
        .fails("moving", "click = 'Run'", "keeps moving");

    // As Bootstrap's modal does, it ignores clicks until it has faded in.
    site.page(
        "<button onclick='box.style.opacity = 1'>Show</button><p id=out></p>
        <div id=box style='opacity: 0; transition: opacity .5s' ontransitionend='window.isShown = true'>
        <button onclick=\"window.isShown && out.append('Closed')\">Close</button></div>",
    )
    .passes("fading-in", "click = 'Show'\nclick = 'Close'\nsee = 'Closed'");
}

fn drags(site: &mut Site) {
    site.page(
        "<style>div { padding: 30px; user-select: none }</style>
        <div draggable=true ondragstart=\"event.dataTransfer.setData('text/plain', 'card')\">Card</div>
        <div ondragover='event.preventDefault()'
          ondrop=\"event.preventDefault(); out.append(`Dropped ${event.dataTransfer.getData('text/plain')}`)\">Done</div>
        <div id=knob>Knob</div><div id=slot>Slot</div><p id=out></p><script>
        let moves = 0;
        knob.onpointerdown = ({ pointerId }) => knob.setPointerCapture(pointerId);
        knob.onpointermove = ({ buttons }) => (moves += buttons);
        knob.onpointerup = ({ x, y }) => moves > 1 && out.append(`Moved to ${document.elementFromPoint(x, y).id}`);
        </script>",
    )
    .passes("native-drag", "drag = 'Card', to = 'Done'\nsee = 'Dropped card'")
    .passes("pointer-drag", "drag = 'Knob', to = 'Slot'\nsee = 'Moved to slot'")
    .fails("nowhere-to-drop", "drag = 'Card', to = 'Archive'", "could not drop on \"Archive\"");
}
