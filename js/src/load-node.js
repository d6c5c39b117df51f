// For Node, where the time to start matters more than the size.

import { fileName } from "./embedded.js";
import readModule from "./read-module.cjs";

export const source = readModule(fileName);
