// Reading the .wasm file is far quicker than parsing its base64. But some bundlers and deployment tools resolve a
// package just as Node does, and leave that file behind. They follow a `require`, which runs only if it is reached.

"use strict";

/** @param {string} fileName which has a hash in it, so that a bundle never finds another module under that name */
function readFile(fileName) {
  // Deno would ask for a permission.
  if ("Deno" in globalThis) return undefined;
  try {
    return process.getBuiltinModule("node:fs").readFileSync(`${__dirname}/${fileName}`);
  } catch {
    return undefined;
  }
}

/** @param {string} fileName */
module.exports = function readModule(fileName) {
  return readFile(fileName) ?? Buffer.from(require("./base64.cjs"), "base64");
};
