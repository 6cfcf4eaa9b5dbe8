/** @param {string} entrance @param {unknown[]} args */
function _call(entrance, args) {
  return Reflect.get(globalThis, Symbol.for("pairhub"))?.[entrance](...args);
}
