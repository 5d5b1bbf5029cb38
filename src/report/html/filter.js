// Shows only the features that match the search box and the chosen status.
(() => {
  const form = /** @type {HTMLFormElement | null} */ (document.querySelector("form[role=search]"));
  const shown = document.querySelector("#shown");
  if (!form || !shown) return;
  const features = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#features > details"))];
  const texts = features.map((feature) => (feature.textContent ?? "").toLowerCase());
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const choices = new FormData(form);
    const [words, status] = [String(choices.get("words")).toLowerCase().split(/\s+/), choices.get("status")];
    features.forEach((feature, index) => {
      feature.hidden = !words.every((word) => texts[index].includes(word)) || (!!status && feature.dataset.status !== status);
    });
    shown.textContent = `${features.filter((feature) => !feature.hidden).length} of ${features.length} shown`;
  });
})();
