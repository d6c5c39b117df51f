// For Node, where the time to start matters more than the size. Reading the .wasm file would be quicker still, but some
// bundlers and deployment tools resolve a package just as Node does, and would leave that file behind.

import { plain } from "./embedded.js";

export const source = Buffer.from(plain, "base64");
