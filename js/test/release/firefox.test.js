import { launchFirefox } from "../browsers.js";
import { testPlayground } from "../playground/suite.js";

testPlayground("Firefox", launchFirefox);
