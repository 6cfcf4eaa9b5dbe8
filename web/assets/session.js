// This page's sign-in, its link to the hub, and what it is looking at.

import { handedOver, Link } from "./link.js";

export const inPanel = location.protocol === "chrome-extension:";

const TOKEN = "pairhub-token";

/** What the hub must know to render this page, such as the agent on stage. */
export const looking = new URLSearchParams();

export const link = new Link(inPanel ? handedOver : signIn, () => ({
  surface: inPanel ? "panel" : "dashboard",
  fields: looking.toString(),
}));

/** @param {string | Record<string, string>} changes */
export function look(changes) {
  for (const [name, value] of new URLSearchParams(changes)) looking.set(name, value);
  link.send({ type: "look", fields: looking.toString() });
}

/**
 * Trades the ticket in the address, if there is one, for a token. The token
 * stays in sessionStorage: agents may share the rest of this profile's storage.
 */
async function signIn() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket) {
    history.replaceState(null, "", "/");
    const reply = await fetch("/ui/session", { method: "POST", body: ticket })
      .then((response) => response.json())
      .catch(() => ({ error: "The hub did not answer" }));
    const why = document.getElementById("why-signed-out");
    if (reply.token) sessionStorage.setItem(TOKEN, reply.token);
    else if (why) why.textContent = `${reply.error}. Get a new one in a terminal:`;
  }
  const token = sessionStorage.getItem(TOKEN);
  return token ? { url: location.origin, token } : undefined;
}
