//! Reading a mail is reading a write back.

use super::findings;
use crate::harness::{Project, path};

#[test]
fn a_path_that_sends_a_mail_and_reads_it_stands() {
    let project = Project::new();
    project.write("server.py", include_str!("../../../examples/bookmarks-api/server.py"));
    project.write("bookmarks.py", include_str!("../../../examples/bookmarks-api/bookmarks.py")).commit();
    let services =
        "[service.api]\nrun = 'python3 server.py'\nenv = { DATABASE = ':memory:', SMTP_PORT = '{{mail.port}}' }
        [service.mail]\ncatch = 'smtp'\n";
    let steps =
        "[{ post = '/shares', headers = { X-User = 'ann' }, json = { url = '{{unique}}', to = 'bob@example.com' } },
        { mail = 'bob@example.com', contains = 'Have a look' }]";
    let run = project.write("features.toml", format!("{services}{}", path("it", "", steps))).gate(&[]).exits(0);
    assert_eq!(findings(&run, "it"), "idle 1 caught, lost 1 caught");
}
