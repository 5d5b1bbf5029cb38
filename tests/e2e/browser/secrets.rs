//! Screenshots show no secret.

use super::site::{Engine, Site};

/// It shows the secret in every place that a page can, and the number `$SHOWN` beside them.
const PAGE: &str =
    "<style>* { font: 20px monospace; caret-color: transparent } i::after { content: attr(title) }</style>
    <input aria-label=Token id=field> <input maxlength=8 id=short> <p id=plain></p> <p id=split></p> <i id=made></i>
    <div id=host></div> <iframe id=inner></iframe> <iframe id=far></iframe> <h1 id=shown></h1>
    <canvas id=drawn height=30></canvas> <img id=copied> <div id=shut></div> <p id=boxless style='display: contents'></p>
    <div id=declared></div>
    <script>
    field.onchange = async () => {
      const token = field.value;
      short.value = token.slice(0, 8);
      plain.textContent = `Your key is ${token.toUpperCase()}`;
      split.innerHTML = [...token].map((letter) => `<b>${letter}</b>`).join('');
      made.title = token;
      host.attachShadow({ mode: 'open' }).textContent = token;
      drawn.getContext('2d').fillText(token, 0, 20);
      copied.src = drawn.toDataURL();
      shut.attachShadow({ mode: 'closed' }).innerHTML = `<b style='position: fixed; right: 0; top: 99px'>${token}</b>`;
      boxless.attachShadow({ mode: 'closed' }).textContent = token;
      declared.setHTMLUnsafe(`<x-key style='font: 20px monospace'><template shadowrootmode=closed>${token}</template></x-key>`);
      inner.contentDocument.body.textContent = token;
      far.src = `//127.0.0.1:${location.port}/far.html#${token}`;
      far.onload = () => shown.textContent = `Saved ${location.hash}`;
    };
    </script>";

fn pictures(engine: Engine) -> [Vec<u8>; 3] {
    let mut site = Site::new(engine);
    site.page(PAGE).file("far.html", "<body><script>document.body.append(location.hash)</script>");
    for (id, shown, token) in [("one", 1, "ONE"), ("two", 1, "TWO"), ("other", 2, "ONE")] {
        let steps = format!(
            "open = '$PAGE#{shown}'\nfill = 'Token', with = '{{{{env.{token}}}}}'\npress = 'Tab'\nsee = 'Saved'\nsee = 'Never'"
        );
        site.fails(id, &steps, "Never");
    }
    site.project = site.project.env("ONE", "aaaa-bbbb-cccc").env("TWO", "xxxx-yyyy-zzzz");
    let run = site.judge(&[]).never_says("aaaa-bbbb-cccc").never_says("AAAA-BBBB-CCCC");
    ["one", "two", "other"].map(|id| {
        std::fs::read(site.project.root.join(run.feature(id)["failure"]["screenshot"].as_str().unwrap())).unwrap()
    })
}

#[test]
fn two_secrets_give_one_picture_and_the_rest_of_the_page_still_shows() {
    for engine in [Engine::DevTools, Engine::Firefox] {
        let [one, two, other] = pictures(engine);

        assert!(one == two, "a secret shows");
        assert!(one != other, "all is painted over");
    }
}
