//! An exception names the file and line that its author wrote.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::site::Site;

in_every_engine!(an_exception_names_its_original_place);

/// One line, so that only the column tells the places apart.
const BUNDLE: &str = "function a(){throw new Error('no stock')}function b(){a()}b()";

/// Column 0 is line 3 of the first source, 13 is its line 7, and 41 is line 12 of the second.
fn map(first: &str) -> String {
    format!(r#"{{"version":3,"names":[],"sources":["{first}","../src/shop.ts"],"mappings":"AAEA,aAIA,4BCKA"}}"#)
}

fn bundle<'a>(site: &'a mut Site, name: &str, reference: &str) -> &'a mut Site {
    site.file(&format!("{name}.js"), &format!("{BUNDLE}\n//# sourceMappingURL={reference}\n"));
    site.page(&format!("<script src={name}.js></script><h1>Fine</h1>"))
}

fn an_exception_names_its_original_place(site: &mut Site) {
    let cart = map("../src/cart.ts");
    let inline = format!("data:application/json;charset=utf-8;base64,{}", BASE64_STANDARD.encode(&cart));
    site.file("cart.map.js", &cart);
    site.file("library.map.js", &map("../node_modules/stock/index.js"));
    site.file("webpack.map.js", &map("webpack://shop/./src/cart.ts"));
    site.file(
        "sections.map.js",
        &format!(r#"{{"version":3,"sections":[{{"offset":{{"line":0,"column":0}},"map":{cart}}}]}}"#),
    );
    site.file("broken.map.js", r#"{"version":3,"sources":[],"mappings":"AAAA,!"#);
    let mapped = "no stock at src/cart.ts:7 (http://localhost:";
    let unmapped = "no stock at http://localhost:";
    for (id, reference, says) in [
        ("external", "cart.map.js", mapped),
        ("inline", &inline, mapped),
        ("sections", "sections.map.js", mapped),
        ("webpack", "webpack.map.js", mapped),
        ("caller-of-a-library", "library.map.js", "no stock at src/shop.ts:12 ("),
        ("missing", "absent.map.js", unmapped),
        ("broken", "broken.map.js", unmapped),
        ("never-sent", "/silence", unmapped),
        ("on-another-server", "$STRANGER/cart.map.js", unmapped),
        ("redirected", "/reply?status=302&location=$STRANGER/cart.map.js", unmapped),
    ] {
        bundle(site, id, reference).faults(id, "see = 'Fine'", says);
    }
    bundle(site, "allowed", "cart.map.js").with("allow = ['allowed.js:1']").passes("allowed", "see = 'Fine'");
}
