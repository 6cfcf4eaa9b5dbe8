// Puts the elements that the command table's examples name at the top of any page, afresh on each run.
(() => {
  const dot = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
  document.getElementById("bench-panel")?.remove();
  const panel = document.createElement("form");
  panel.id = "bench-panel";
  panel.innerHTML = `
    <h1 id="bench-title">Example</h1>
    <input id="bench-name" aria-label="Name">
    <select id="bench-size" aria-label="Size"><option>Small</option><option>Large</option></select>
    <input id="bench-gift" type="checkbox" aria-label="Gift">
    <input id="bench-photo" type="file" aria-label="Photo">
    <button id="bench-save" type="button">Keepsake</button>
    <span id="bench-card">Card</span> <a href="#bench-panel">Panel link</a> <span id="bench-bin">Bin</span>
    <img src="${dot}" alt="Panel image" width="16" height="16">`;
  document.body.prepend(panel);
  scrollTo(0, 0);

  const part = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (panel.querySelector(`#bench-${name}`));
  const seen = { saved: 0, hovered: false, held: false, dropped: false, key: "" };
  part("save").addEventListener("click", () => seen.saved++);
  part("title").addEventListener("mousemove", () => Object.assign(seen, { hovered: true }));
  part("card").addEventListener("mousedown", (event) => {
    event.preventDefault();
    seen.held = true;
  });
  part("bin").addEventListener("mouseup", () => Object.assign(seen, { dropped: seen.held }));
  panel.addEventListener("keydown", (event) => Object.assign(seen, { key: event.key }));

  const benchState = () =>
    Object.entries({
      name: part("name").value,
      ...seen,
      size: part("size").value,
      gift: part("gift").checked,
      photo: part("photo").files?.[0]?.name,
      scrolled: scrollY > 0,
      width: innerWidth,
    })
      .map(([key, value]) => `${key}=${value}`)
      .join(" ");
  Object.assign(globalThis, { benchState });
})();
