// Shows what was done to the form as text, so that any tool can check its own work.

/**
 * @param {string} id
 * @param {string} text
 */
function show(id, text) {
  document.getElementById(id)?.replaceChildren(text);
}

const form = document.forms[0];
const field = (/** @type {string} */ name) => new FormData(form).get(name);
let clicks = 0;

form.addEventListener("input", () => show("greeting", `Hello, ${field("name")}!`));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  show("receipt", `Sent for ${field("name")} to ${field("email")}`);
});
document.getElementById("count")?.addEventListener("click", () => show("clicks", `Clicked ${++clicks} times`));

export {};
