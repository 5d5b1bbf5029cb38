//! A Selenium Grid, played by a proxy before a real driver.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use super::site::{Engine, Site};
use crate::harness::eventually;

#[test]
fn a_grid_in_a_container_is_heard_at_the_address_that_was_given() {
    let mut site = Site::new(Engine::Bidi);
    site.page("<h1>Shop</h1>").passes("shop", "see = 'Shop'").project.write("grid.js", include_str!("grid.js"));
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [driver, grid] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let both = format!("chromedriver --port={driver} & node grid.js {driver} {grid}");
    let mut command = site.project.command("timeout", &["600", "sh", "-c", &both]);
    let mut started = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("both listen", || [driver, grid].iter().all(|port| TcpStream::connect(("127.0.0.1", *port)).is_ok()));
    site.judge(&["--webdriver", &format!("http://127.0.0.1:{grid}/wd/hub")]);
    site.project.sh(&format!("kill {}", started.id()));
    started.wait().unwrap();
}
