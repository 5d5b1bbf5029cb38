//! Screenshots show no secret.

use super::site::{Engine, Site};

/// It shows the secret in every place that a page can, and three digits from its address beside them.
const PAGE: &str =
    "<style>* { font: 20px monospace; caret-color: transparent } i::after { content: attr(title) }</style>
    <input aria-label=Token id=field> <input maxlength=8 id=short> <p id=plain></p> <p id=split></p> <i id=made></i>
    <div id=host></div> <iframe id=inner></iframe> <iframe id=far></iframe> <h1 id=shown></h1>
    <canvas id=drawn height=30></canvas> <img id=copied> <div id=shut></div> <p id=boxless style='display: contents'></p>
    <div id=declared></div> <img id=served height=40> <div id=backed style='height: 40px'></div> <img id=file> <div id=plainly></div> <svg id=coded width=200 height=40></svg>
    <script>
    field.onchange = async () => {
      const token = field.value;
      short.value = token.slice(0, 8);
      plain.textContent = `Your key is ${token.toUpperCase()}`;
      split.innerHTML = [...token].map((letter) => `<b>${letter}</b>`).join('');
      made.title = token;
      coded.innerHTML = `<rect height=30 width=${token.charCodeAt(0)}></rect>`;
      host.attachShadow({ mode: 'open' }).textContent = token;
      drawn.getContext('2d').fillText(token, 0, 20);
      copied.src = drawn.toDataURL();
      shut.attachShadow({ mode: 'closed' }).innerHTML = `<b style='position: fixed; right: 0; top: 99px'>${token}</b>`;
      boxless.attachShadow({ mode: 'closed' }).textContent = token;
      const within = (html) => `<div style='font: 20px monospace'><template shadowrootmode=closed>${html}</template>.</div>`;
      declared.setHTMLUnsafe(within(`${token} <slot></slot> ${within(token)}`));
      const svg = (text) => `<svg xmlns='http://www.w3.org/2000/svg' width='200' height='40'><text y='20'>${text}</text></svg>`;
      const draw = (text) => `/reply?content-type=image/svg%2Bxml&body=${encodeURIComponent(svg(text))}`;
      served.src = draw(token);
      backed.style.background = `url('${served.src.replaceAll(`'`, '%27')}')`;
      inner.contentDocument.body.textContent = token;
      far.src = `//127.0.0.1:${location.port}/far.html#${token}`;
      const [inText, inFile, inRoot] = location.hash.slice(1);
      file.src = `${draw(inFile)}&last-modified=Mon,+04+Jan+2021+00:00:00+GMT`;
      plainly.setHTMLUnsafe(within(inRoot));
      await Promise.all([far, served, file].map((part) => new Promise((done) => (part.onload = done))));
      shown.textContent = `Saved ${inText}`;
    };
    </script>";

const PATHS: [(&str, u32, &str); 5] =
    [("one", 111, "ONE"), ("two", 111, "TWO"), ("text", 211, "ONE"), ("file", 121, "ONE"), ("closed-root", 112, "ONE")];

fn pictures(engine: Engine) -> [Vec<u8>; 5] {
    let mut site = Site::new(engine);
    site.page(PAGE).file("far.html", "<body><script>document.body.append(location.hash)</script>");
    for (id, shown, token) in PATHS {
        let steps = format!(
            "open = '$PAGE#{shown}'\nfill = 'Token', with = '{{{{env.{token}}}}}'\npress = 'Tab'\nsee = 'Saved'\nsee = 'Never'"
        );
        site.fails(id, &steps, "Never");
    }
    site.project = site.project.env("ONE", "aaaa-bbbb-cccc").env("TWO", "xxxx-yyyy-zzzz");
    let run = site.judge(&[]).never_says("aaaa-bbbb-cccc").never_says("AAAA-BBBB-CCCC");
    PATHS.map(|(id, ..)| {
        std::fs::read(site.project.root.join(run.feature(id)["failure"]["screenshot"].as_str().unwrap())).unwrap()
    })
}

#[test]
fn two_secrets_give_one_picture_and_the_rest_of_the_page_still_shows() {
    for engine in [Engine::DevTools, Engine::Firefox] {
        let [one, two, text, file, closed_root] = pictures(engine);

        assert!(one == two, "a secret shows");
        assert!(one != text, "all is painted over");
        assert!(one == file, "a picture shows, which a server may have drawn and saved as a file");
        assert!(one != closed_root, "a closed root with no secret is painted over");
    }
}
