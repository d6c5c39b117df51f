import { launchChromium } from "./browsers.js";
import { testPlayground } from "./playground/suite.js";

testPlayground("Chromium", launchChromium);
