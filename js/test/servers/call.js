// Run by tests/servers/test_js_examples.py. Prints the result of one call, given its name and its arguments as JSON.

import * as shardroute from "shardroute";

console.log(JSON.stringify(shardroute[process.argv[2]](...JSON.parse(process.argv[3]))));
