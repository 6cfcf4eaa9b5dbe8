// A page that can change with every frame, turn black or white at a key, or hang.

let frames = 0;
let dark = false;

function animate() {
  document.querySelector("h1")?.replaceChildren(`Frame ${++frames}`);
  requestAnimationFrame(animate);
}

function hang() {
  for (;;) frames++;
}

document.getElementById("animate")?.addEventListener("click", animate);
document.getElementById("hang")?.addEventListener("click", hang);
addEventListener("keydown", () => {
  dark = !dark;
  document.documentElement.style.background = dark ? "black" : "white";
});

export {};
