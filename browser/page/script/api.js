// The way in from Go. This file runs first.

/** The functions that Go may call, by name. @type {Record<string, (...args: any[]) => unknown>} */
const api = {};

/** A failure that Go passes on as a wire.Error. Only `quote` may hold what the page wrote. */
class Failure extends Error {
  /** @param {string} code @param {string} message @param {string} hint @param {string} [quote] */
  constructor(code, message, hint, quote) {
    super(message);
    this.wire = { code, error: message, hint, quote };
  }
}

/** @param {string} name @param {unknown[] | null} args @param {number} lastInTab @param {number} lastHere */
async function enter(name, args, lastInTab, lastHere) {
  resumeRefs(lastInTab, lastHere);
  try {
    const value = await api[name](...(args ?? []));
    return { value, lastRef };
  } catch (error) {
    if (error instanceof Failure) return { failure: error.wire, lastRef };
    throw error;
  }
}

// A symbol, because a page's element ids show up as globals here too.
Reflect.set(globalThis, Symbol.for("pairhub"), { enter, liveElement, endWatch, watchReport: () => watchReport });
