// The socket to the hub, for the dashboard, the panel and the extension's worker.

/** @typedef {{url: string, token: string}} Credentials */

const SIGNED_OUT = 4401;
const FIRST_RETRY_MS = 200;
const SLOWEST_RETRY_MS = 2000;

/**
 * Reads what the daemon put in the extension's storage.
 * @returns {Promise<Credentials | undefined>}
 */
export async function handedOver() {
  const { url, token } = await chrome.storage.session.get(["url", "token"]);
  return url && token ? { url: String(url), token: String(token) } : undefined;
}

/** @param {number} waiting */
export function showBadge(waiting) {
  chrome.action.setBadgeText({ text: waiting ? String(waiting) : "" });
}

/**
 * A Link reconnects until its token is refused. Besides the hub's messages it
 * emits "open", "frame", and "state" with live, offline or signed-out.
 */
export class Link {
  /** @type {WebSocket | undefined} */
  #socket;
  #events = new EventTarget();
  #attempt = 0;
  #retryMS = FIRST_RETRY_MS;
  #greeting;

  /**
   * @param {() => Promise<Credentials | undefined>} credentials
   * @param {() => object} greeting
   */
  constructor(credentials, greeting) {
    this.credentials = credentials;
    this.#greeting = greeting;
  }

  /**
   * @param {string} type
   * @param {(message: any) => void} handle
   */
  on(type, handle) {
    this.#events.addEventListener(type, (event) => handle(/** @type {CustomEvent} */ (event).detail));
  }

  /**
   * Reports whether the message went out. None is kept for later: what the
   * person decided then may be wrong by the time the hub is back.
   * @param {object} message
   */
  send(message) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket?.send(JSON.stringify(message));
    return open;
  }

  /** Connects, in place of any earlier socket or attempt. */
  async connect() {
    const attempt = ++this.#attempt;
    const current = () => attempt === this.#attempt;
    this.#socket?.close();
    const credentials = await this.credentials();
    if (!current()) return;
    if (!credentials) return this.#emit("state", { state: "signed-out" });

    const socket = new WebSocket(`${credentials.url.replace("http", "ws")}/ui/socket`);
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.send({ token: credentials.token, ...this.#greeting() });
      this.#emit("open", {});
    };
    socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.#emit("frame", data);
      const message = JSON.parse(data);
      this.#emit(message.type, message);
      if (message.type !== "update") return;
      this.#retryMS = FIRST_RETRY_MS;
      this.#emit("state", { state: "live" });
    };
    socket.onclose = ({ code }) => {
      if (!current()) return;
      if (code === SIGNED_OUT) return this.#emit("state", { state: "signed-out" });
      this.#emit("state", { state: "offline" });
      setTimeout(() => current() && this.connect(), this.#retryMS);
      this.#retryMS = Math.min(2 * this.#retryMS, SLOWEST_RETRY_MS);
    };
  }

  /**
   * @param {string} type
   * @param {unknown} detail
   */
  #emit(type, detail) {
    this.#events.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
