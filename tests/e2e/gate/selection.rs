//! Selecting features by tag and by glob.

use super::statuses;
use crate::harness::{Project, feature, path};

fn shop() -> Project {
    let odd = path("cart-*", "", "[{ run = 'cat pay.txt', stdout = 'works' }]");
    let features = [feature("cart-add", "tags = ['smoke', 'cart']"), feature("pay", "tags = 'slow'"), odd];
    let project = Project::with_manifest(&features.concat());
    project.working("cart-add pay");
    project
}

#[test]
fn tags_and_globs_select_and_an_exact_id_wins() {
    let project = shop();
    for (arguments, walked) in [
        ("--tag smoke", "cart-add:passed pay:skipped cart-*:skipped"),
        ("--tag smoke,slow --skip p?y", "cart-add:passed pay:skipped cart-*:skipped"),
        ("--tag slow --only cart*", "cart-add:passed pay:passed cart-*:passed"),
        ("--only cart-*", "cart-add:skipped pay:skipped cart-*:passed"),
    ] {
        let run = project.gate(&arguments.split(' ').collect::<Vec<_>>()).exits(0);
        assert_eq!(statuses(&run, "features"), walked, "{arguments}");
        assert_eq!(run.json()["verdict"], "partial");
    }
}

#[test]
fn a_selection_of_nothing_is_an_error() {
    let project = shop();
    project.verify(&["--tag", "smok"]).exits(2).says("no feature with the tag `smok`; did you mean `smoke`?");
    project.verify(&["--skip", "admin-*"]).exits(2).says("no feature whose id matches `admin-*`");
    project.verify(&["--tag", "slow", "--skip", "p*"]).exits(2).says("leaves no feature");
}
