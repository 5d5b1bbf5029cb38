//! Programs on a terminal.

use super::{WEB, all_fail, all_pass, app, features};
use crate::browser::site::alone;
use crate::harness::{is_alive, path};

const QUICK: &str = "[settings]\ntimeout = '2s'";

#[test]
fn a_full_screen_program_is_driven_by_its_keys() {
    let menu = "import curses
def menu(screen):
    screen.box(); screen.addstr(1, 1, '과일 Fruit')
    while (key := screen.getkey()) != 'q':
        screen.move(2, 1); screen.clrtoeol(); screen.addstr(2, 1, 'Got   ' + key)
curses.wrapper(menu)";
    let steps = "{ terminal = 'python3 menu.py', timeout = '1m' }, { see = '과일 Fruit', count = 1 },
        { press = 'ArrowDown' }, { see = 'Got KEY_DOWN' }, { press = 'F5' }, { not_see = 'KEY_DOWN' },
        { press = 'Shift+Tab' }, { see = { matches = 'Got (KEY_B\\w+)' }, save = 'key' },
        { run = 'cat', stdin = '{{key}}', stdout = { equals = 'KEY_BTAB' } },
        { type = 'q' }, { exited = 0 }, { not_see = 'Fruit' }";
    app(&features([steps])).write("menu.py", menu).verify(&[]).exits(0).says("E2E: terminal");
}

#[test]
fn it_is_a_real_terminal() {
    all_pass(
        "",
        &[
            "{ terminal = 'stty size </dev/tty', size = '40x10' }, { see = { equals = '10 40' } }, { exited = 0 }",
            "{ terminal = 'cat a.txt; exec sleep 60' }, { see = 'works' }, { press = 'Control+c' }, { exited = 130 }",
            r#"{ terminal = 'stty -echo; printf "ab\e[6n"; read -rd R at; echo " at ${at#*[}"' }, { see = 'at 1;3' }"#,
            r#"{ terminal = 'stty -echo; printf "\e[c"; read -rd c it; echo "is ${it#*[}"' }, { see = 'is ?6' }"#,
            "{ terminal = 'seq -s \" \" 12', size = '10x5' }, { see = '4 5 6 7' }",
            "{ terminal = 'yes works' }, { see = 'works' }, { not_see = 'broken' }",
            "{ terminal = 'seq 1; cat' }, { as = 'bob' }, { terminal = 'seq 2 2; cat' }, { see = '2' }, { as = 'user' }, { see = '1' }",
        ],
    );
}

#[test]
fn only_what_the_program_shows_is_seen() {
    let typing =
        |command: &str| format!("{{ terminal = 'seq 1; {command}' }}, {{ type = \"milk\\n\" }}, {{ see = 'milk' }}");
    all_pass("", &[&typing("cat")]);
    all_fail(
        QUICK,
        &[
            (&typing("sleep 60"), "only the terminal's echo"),
            (r#"{ terminal = 'printf "\e[31;41m"; cat a.txt' }, { see = 'works' }"#, "the colour behind it"),
            (r#"{ terminal = 'printf "\e[8m"; cat a.txt' }, { see = 'works' }"#, "not on the screen"),
            ("{ terminal = 'seq 11 12' }, { see = '1' }", "this screen\n| 11\n| 12"),
            ("{ terminal = 'cat a.txt; sleep 0.1; cat a.txt; cat' }, { see = 'works', count = 3 }", "there 2 times"),
        ],
    );
    app(&features(["{ terminal = 'echo milk' }, { see = 'milk' }"])).verify(&[]).exits(1).says("never asserts content");
}

#[test]
fn an_absence_needs_a_screen_that_has_been_drawn() {
    all_pass(
        "",
        &[
            "{ terminal = 'seq 1; read; cat a.txt; cat' }, { not_see = 'works' }, { press = 'Enter' }, { see = 'works' }",
        ],
    );
    all_fail(
        QUICK,
        &[
            ("{ terminal = 'sleep 60' }, { not_see = 'works' }, { see = 'x' }", "an absence proves nothing"),
            ("{ terminal = 'sleep 0.7; cat a.txt; cat' }, { not_see = 'works' }, { see = 'x' }", "still on the screen"),
            (
                "{ terminal = 'seq 1; read; sleep 0.7; cat a.txt; cat' }, { see = '1' }, { press = 'Enter' }, { not_see = 'works' }",
                "expected: no \"works\"",
            ),
            (
                "{ terminal = 'seq 1; sleep 1; cat a.txt; seq 2 2; cat' }, { not_see = 'works' }, { see = '2' }",
                "expected: no \"works\"",
            ),
        ],
    );
    let never = path("it", "never = ['works']", "[{ terminal = 'cat a.txt; seq 1' }, { see = '1' }]");
    app(&never).verify(&[]).exits(1).says("`never` forbids");
}

#[test]
fn old_text_has_to_outlast_the_answer_to_a_key() {
    let answering = |answer: &str| {
        format!(
            "{{ terminal = 'cat a.txt; read; sleep 0.2; {answer}; cat' }}, {{ press = 'Enter' }}, {{ see = 'works' }}"
        )
    };
    all_pass("", &[&answering("seq 1")]);
    all_fail(QUICK, &[(&answering("clear; seq 1"), "not on the screen")]);
}

#[test]
fn a_change_of_background_parts_words_and_no_number() {
    let seeing =
        |text: &str| format!(r#"{{ terminal = 'seq 0; printf "F10\e[7mQuit 4\e[m2 Help"' }}, {{ see = '{text}' }}"#);
    all_pass("", &[&seeing("Quit"), &seeing("F10Quit 42")]);
    all_fail("", &[(&seeing("2"), "not on the screen"), (&seeing("Qui"), "not on the screen")]);
}

#[test]
fn a_bad_end_has_to_be_expected() {
    all_pass("", &["{ terminal = 'cat a.txt; exit 3' }, { exited = 3 }, { see = 'works' }"]);
    all_fail(
        QUICK,
        &[
            ("{ terminal = 'cat a.txt; exit 3' }, { see = 'works' }", "exited with status 3"),
            ("{ terminal = 'cat a.txt; exit 3' }, { terminal = 'seq 1' }, { see = '1' }", "exited with status 3"),
            ("{ terminal = 'cat a.txt' }, { see = 'works' }, { exited = 1 }", "expected: status 1"),
            ("{ terminal = 'cat a.txt; cat' }, { see = 'works' }, { exited = 0 }", "still running"),
            ("{ terminal = 'true' }, { type = 'a' }, { see = 'a' }", "a program that takes input"),
        ],
    );
}

#[test]
fn nothing_outlives_the_path() {
    let project = app(&features([
        "{ terminal = 'trap \"\" HUP TERM; sleep 600 & echo $! $$ > $OUTSIDE/ids; cat a.txt; wait' }, { see = 'works' }",
    ]));
    project.verify(&[]).exits(0);
    assert_eq!(project.mark("ids").split_whitespace().map(is_alive).collect::<Vec<_>>(), [false, false]);
}

#[test]
fn what_a_terminal_cannot_do_is_refused_before_anything_runs() {
    for (steps, words) in [
        ("{ click = 'Add' }", "`click` is for a page"),
        ("{ see = { role = 'button' } }", "a terminal has text, and no elements"),
        ("{ see = 'Milk', checked = true }", "`checked` is for a page"),
        ("{ press = 'Enter', dialog = 'accept' }", "`dialog` is for a page"),
        ("{ press = 'Meta+a' }", "a terminal has no code for Meta+a"),
        ("{ exited = 0 }, { type = 'a' }", "takes no input"),
        ("{ as = 'bob' }, { exited = 0 }", "`exited` needs a terminal"),
        ("{ terminal = 'todo', size = '80' }", "`size` takes columns and rows"),
    ] {
        app(&features([&*format!("{{ terminal = 'todo' }}, {steps}")])).verify(&[]).exits(2).says(words).says("^");
    }
}

#[test]
fn a_step_means_what_was_used_last() {
    let steps = "{ terminal = 'cat a.txt; read; seq 7 7' }, { see = 'works' }, { press = 'Enter' },
        { open = '/' }, { see = 'Notebook' }, { not_see = 'works' },
        { exited = 0 }, { see = '7' }, { not_see = 'Notebook' }, { url = '/' }, { see = 'Notebook' }";
    let project = app(&format!("{WEB}{}", features([steps])));
    alone(|| project.verify(&[])).exits(0).says("E2E: browser + terminal");
}

#[test]
fn keys_that_are_added_ahead_of_an_agreed_step_are_held() {
    let with = |added: &str| features([&*format!("{{ terminal = 'cat a.txt; cat' }}, {added} {{ see = 'works' }}")]);
    let project = app(&with(""));
    project.commit();
    project.write("features.toml", with("{ not_see = 'broken' },")).verify(&[]).exits(0);
    project.write("features.toml", with("{ type = 'works' },")).verify(&[]).says("added ahead of what was agreed");
}

#[test]
fn a_secret_on_the_screen_is_masked_where_it_wraps() {
    let project = app(&features(["{ terminal = 'seq 1; echo key {{env.KEY}}', size = '10x5' }, { see = 'Welcome' }"]));
    project.env("KEY", "hunter2-hunter2").verify(&[]).exits(1).says("key ***").never_says("hunter");
}
