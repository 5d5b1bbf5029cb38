//! Starting, awaiting, restarting and stopping services.

use super::{HOME, Stranger, WEB, all_fail, all_pass, app, features, statuses};
use crate::harness::{Project, path};

fn serving(tables: &str) -> Project {
    app(&format!("{tables}\n{}", path("home", "", HOME)))
}

#[test]
fn paths_wait_until_the_ready_address_answers() {
    serving(&format!("{WEB}ready = '/health'\nenv = {{ WARM_UP = 5 }}")).gate(&[]).exits(0);
}

#[test]
fn a_service_that_is_never_ready_says_what_was_seen() {
    let run =
        serving("[service.web]\nrun = 'sleep 600'\ntimeout = '500ms'").gate(&[]).exits(1).says("not ready within");
    assert_eq!(statuses(&run, "features"), "home:blocked");
    serving(&format!("{WEB}ready = '/broken'\ntimeout = 2")).gate(&[]).exits(1).says("not ready within 2s");
}

#[test]
fn a_service_that_exits_shows_its_log() {
    serving("[service.web]\nrun = 'cat a.txt'\ntimeout = '1h'").verify(&[]).exits(1).says("status 0").says("| works");
}

#[test]
fn a_service_that_dies_fails_and_blocks_later_paths() {
    let run =
        app(&format!("{WEB}{}{}", features(["{ get = '/crash', status = 201 }"]), path("later", "", HOME))).gate(&[]);
    assert_eq!(statuses(&run, "services"), "web:failed");
    assert_eq!(statuses(&run, "features"), "0:failed later:blocked");
}

#[test]
fn a_service_may_listen_on_ipv6_alone() {
    // Containers often have no IPv6, and there the other loopback address is all that can be tried.
    let address = if std::net::TcpListener::bind("[::1]:0").is_ok() { "::1" } else { "127.0.0.1" };
    serving(&format!("{WEB}env = {{ BIND = '{address}' }}")).gate(&[]).exits(0);
    serving(&format!("{WEB}host = '{address}'\nenv = {{ BIND = '{address}' }}")).gate(&[]).exits(0);
}

#[test]
fn a_service_keeps_its_input_open_and_is_reached_without_a_proxy() {
    let stranger = Stranger::start();
    let project = app(&("[service.web]\nrun = 'node server.js & cat'\n".to_owned()
        + &features(["{ post = '/notes', status = 201 }"])));
    project.env("http_proxy", &format!("http://127.0.0.1:{}", stranger.port)).env("no_proxy", "").gate(&[]).exits(0);
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let stranger = Stranger::start();
    serving(&format!("{WEB}port = {}", stranger.port)).gate(&[]).exits(2).says("already taken");
}

#[test]
fn a_server_that_this_run_did_not_start_is_never_done() {
    let stranger = Stranger::start();
    let url = format!("http://127.0.0.1:{}", stranger.port);
    let direct = format!("{{ run = 'true' }}, {{ get = '{url}/', contains = 'Notebook' }}");
    let redirected = [
        format!("{{ get = '/redirect?to={url}/', contains = 'Notebook' }}"),
        format!("{{ open = '/redirect?to={url}/' }}, {{ see = 'Notebook' }}"),
    ]
    .map(|steps| app(&(WEB.to_owned() + &features([&*steps]))));
    for project in
        [serving(&format!("[service.web]\nurl = '{url}'")), app(&features([&*direct]))].into_iter().chain(redirected)
    {
        assert_eq!(project.gate(&[]).exits(0).json()["verdict"], "partial");
    }
}

#[test]
fn setup_comes_first_and_stop_last() {
    let project = serving(
        "[service.web]
        setup = 'echo setup | tee {{tmp}}/seed >> $OUTSIDE/log'
        run = 'test -e {{tmp}}/seed -a $PORT = {{port}}; echo run >> $OUTSIDE/log; node server.js'
        stop = 'echo stop >> $OUTSIDE/log'",
    );
    project.gate(&[]).exits(0);
    assert_eq!(project.mark("log"), "setup\nrun\nstop\n");
}

#[test]
fn a_setup_that_fails_is_still_undone() {
    let project = serving(&format!("{WEB}setup = 'exit 5'\nstop = 'echo >> $OUTSIDE/stopped'"));
    project.gate(&[]).exits(1).says("`setup` exited with status 5");
    assert_eq!((project.count("servers"), project.count("stopped")), (0, 1));
}

#[test]
fn a_service_waits_for_checks_and_for_those_above_even_when_a_check_needs_it() {
    let project = serving(
        "[check.build]\nrun = 'sleep 0.1; echo build >> $OUTSIDE/log'
        [check.smoke]\nneeds = ['web']\nrun = 'node -e \"fetch(process.argv[1])\" {{web.url}}; echo smoke >> $OUTSIDE/log'
        [service.db]\nrun = 'echo db >> $OUTSIDE/log; node server.js'
        [service.web]\nrun = 'echo web >> $OUTSIDE/log; node server.js'",
    );
    project.gate(&[]).exits(0);
    assert_eq!(project.mark("log"), "build\ndb\nweb\nsmoke\n");
}

#[test]
fn a_service_is_blocked_by_one_that_it_needs() {
    let run = serving(&format!("[service.db]\nrun = 'false'\n{WEB}needs = ['db']")).gate(&[]).exits(1);
    assert_eq!(statuses(&run, "services"), "db:failed web:blocked");
}

#[test]
fn a_path_goes_to_the_last_service_unless_it_names_another() {
    let at = |service: &str| format!("[{{ get = '/mirror', contains = ':{{{{{service}.port}}}}' }}]");
    let paths = path("x", "", &at("web")) + &path("y", "service = 'api'", &at("api"));
    app(&format!("[service.api]\nrun = 'node server.js'\n{WEB}{paths}")).gate(&[]).exits(0);
}

#[test]
fn paths_share_a_service_unless_it_is_fresh() {
    let adds = |id| format!("{{ post = '/notes', expect = {{ '$.id' = {id} }} }}");
    all_pass(WEB, &[&adds(1), &adds(2)]);
    all_pass(&format!("{WEB}fresh = true\nenv = {{ STORE = '{{{{tmp}}}}/notes' }}"), &[&adds(1), &adds(1)]);
}

#[test]
fn a_restart_keeps_the_port_and_the_folder_and_nothing_else() {
    let steps = "{ post = '/notes', body = 'milk' }, { restart = 'web' }, { get = '/notes', contains = 'milk' }";
    all_fail(WEB, &[(steps, "does not hold")]);
    let project = app(&format!("{WEB}env = {{ STORE = '{{{{tmp}}}}/notes' }}\n{}", features([steps])));
    project.gate(&[]).exits(0);
    let servers = project.mark("servers");
    let [first, port, second, same_port] = servers.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("{servers}")
    };
    assert!(first != second && port == same_port, "{servers}");
}

#[test]
fn a_service_on_another_port_is_told_so_before_its_time_is_up() {
    let run = serving("[service.web]\nrun = 'PORT=0 node server.js'\ntimeout = '5s'").gate(&[]).exits(1);
    assert!(run.stderr.contains("service `web` is not ready: it listens on port"), "{run}");
    assert!(run.stdout.contains("make it listen on $PORT, or give the service `port = "), "{run}");
}

#[test]
fn a_service_that_goes_into_the_background_is_told_to_stay() {
    serving("[service.web]\nrun = 'node server.js &'").gate(&[]).exits(1).says("`run` must stay in the foreground");
}
