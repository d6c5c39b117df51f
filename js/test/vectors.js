// Plays one file of tests/vectors. It imports nothing, so that browsers run it too.

const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (byte) => parseInt(byte, 16));
const lines = (text) => text.split("\n").slice(0, -1);

function expectFields(object, known) {
  const unknown = Object.keys(object).filter((field) => !known.includes(field));
  if (unknown.length > 0) throw new Error(`the runner does not understand ${unknown.join(", ")}`);
}

function expectSame(call, actual, expected) {
  if (actual.length !== expected.length) throw new Error(`${call}: ${actual.length} answers, not ${expected.length}`);
  const wrong = expected.findIndex((answer, i) => answer !== actual[i]);
  if (wrong >= 0) throw new Error(`${call}: key ${wrong} gave ${actual[wrong]}, not ${expected[wrong]}`);
}

export function pack(keys) {
  const encoded = keys.map((key) => (typeof key === "string" ? new TextEncoder().encode(key) : key));
  const offsets = new Int32Array(keys.length + 1);
  encoded.forEach((key, i) => (offsets[i + 1] = offsets[i] + key.length));
  const bytes = new Uint8Array(offsets.at(-1));
  encoded.forEach((key, i) => bytes.set(key, offsets[i]));
  return { bytes, offsets };
}

/** What `answer` says of each key, through `group`. */
function ungroup(router, keys, answer) {
  const answers = [];
  for (const group of router.group(keys)) {
    group.positions.forEach((position, i) => (answers[position] = answer(group, i)));
  }
  return answers;
}

function owners(router, keys) {
  return {
    route: keys.map((key) => router.route(key)?.index),
    routeMany: router.routeMany(keys).map((node) => node?.index),
    routeIndexes: router.routeIndexes(keys),
    "packed routeIndexes": router.routeIndexes(pack(keys)),
    group: ungroup(router, keys, (group) => group.node.index),
  };
}

function slots({ Router, slot, slotMany }, scheme, keys) {
  const count = { "redis-cluster": 16384, codis: 1024 }[scheme];
  if (!count) throw new Error(`the runner does not know the slots of ${scheme}`);
  const router = new Router({ scheme, nodes: [{ addr: "a:1", slots: [[0, count - 1]] }] });
  const own = {
    "router.slot": keys.map((key) => router.slot(key)),
    group: ungroup(router, keys, (group, i) => group.slots[i]),
  };
  if (scheme === "codis") return own;
  return { ...own, slot: keys.map((key) => slot(key)), slotMany: slotMany(keys), packed: slotMany(pack(keys)) };
}

function playCase(shardroute, scheme, vector, keySets) {
  const [list, single] = vector.topology ? ["owners", "owner"] : ["slots", "slot"];
  expectFields(vector, ["name", "topology", "keys", "extra", list]);
  if (!Object.hasOwn(keySets, vector.keys)) throw new Error(`the runner has no keys called ${vector.keys}`);
  const extra = vector.extra ?? [];
  for (const edge of extra) expectFields(edge, ["key_hex", "why", single]);
  const keys = [...keySets[vector.keys], ...extra.map((edge) => fromHex(edge.key_hex))];
  const expected = [...vector[list], ...extra.map((edge) => edge[single])];

  const router = vector.topology && new shardroute.Router(vector.topology);
  const answers = router ? owners(router, keys) : slots(shardroute, scheme, keys);
  for (const [call, actual] of Object.entries(answers)) expectSame(call, actual, expected);
}

/** Returns how many cases passed, or throws. `read` gives the text of a path under tests/vectors. */
export async function playVectors(shardroute, read, file) {
  const keySets = {
    text: lines(await read("keys/text.txt")),
    binary: lines(await read("keys/binary.hex")).map(fromHex),
  };
  const { cases } = JSON.parse(await read(file));
  for (const vector of cases) {
    try {
      playCase(shardroute, file.replace(".json", ""), vector, keySets);
    } catch (cause) {
      throw new Error(`${file}, ${vector.name}: ${cause.message}`, { cause });
    }
  }
  return cases.length;
}
