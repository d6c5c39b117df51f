// Run by tests/servers/test_js_examples.py. Writes through the example client until standard input ends, and prints
// each acknowledged write, then the client's redirects.

import { ClusterClient } from "../../../examples/cluster-client.js";
import { ConnectionError } from "../../../examples/connection.js";

const [seed, ...tags] = process.argv.slice(2);
const client = await ClusterClient.connect(seed);
const input = process.stdin.resume();

async function write(tag) {
  for (let n = 0; !input.readableEnded; n++) {
    const first = `{${tag}}:${n}`;
    try {
      if (n % 3 === 0) await client.call("SET", first, n);
      else if (n % 3 === 1) await client.call("MSET", first, n, `loose:${tag}:${n}`, n);
      else await client.transaction([["SET", first, n]]);
      console.log(JSON.stringify(n % 3 === 1 ? { [first]: n, [`loose:${tag}:${n}`]: n } : { [first]: n }));
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
}

await Promise.all(tags.map(write));
console.log(JSON.stringify(client.redirects));
client.close();
