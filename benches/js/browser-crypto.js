// What hashring needs of `node:crypto`. A browser's own has no MD5.

import { md5 } from "js-md5";

export const createHash = () => md5.create();
