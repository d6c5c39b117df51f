// A topology of each scheme, with the peer that gives the same answers. A peer answers with an address.

import { jumpConsistentHash } from "@subspace/jump-consistent-hash";
import keySlot from "cluster-key-slot";
import HashRing from "hashring";
import murmur3 from "imurmurhash";
import xxhash from "xxhash-wasm";

import { Router, slot, slotMany } from "../../js/dist/index.js";
import * as hand from "./by-hand.js";
import { crc32, highest, ketamaPoints, md5Word, ring, tag, times } from "./by-hand.js";
import manifest from "./package.json" with { type: "json" };

/** @import { Case } from "./matrix.js" */

const { h64 } = await xxhash();
// It needs Node's Buffer.
const memjs = globalThis.process && (await import("memjs/lib/memjs/utils.js")).default;
const versioned = (name) => `${name} ${manifest.dependencies[name]}`;
export const KEY_SLOT = versioned("cluster-key-slot");
export const HASHRING = versioned("hashring") + (globalThis.process ? "" : " on js-md5");
export const COMMANDS = versioned("@ioredis/commands");

/** They are all of one length, so that sorting them changes nothing. */
export const addresses = (count) => times(count, (i) => `10.0.${100 + Math.floor(i / 100)}.${100 + (i % 100)}:11211`);
export const build = (scheme, nodes, options) => new Router({ scheme, nodes: addresses(nodes), ...options });
export const slotOwners = (router, count = 16384) => times(count, (number) => router.owner(number).addr);

/** Masters with equal shares of the slots. */
export function cluster(count) {
  const start = (node) => Math.floor((16384 * node) / count);
  const nodes = addresses(count).map((addr, node) => ({ addr, slots: [[start(node), start(node + 1) - 1]] }));
  return new Router({ scheme: "redis-cluster", nodes });
}

/** @type {Case} */
export const slots = { name: "slot", peerName: KEY_SLOT, peer: keySlot, call: slot, batch: slotMany };

/**
 * @param {number} nodes
 * @returns {Case[]}
 */
export function schemes(nodes) {
  return [libraries, rings, tables, scores, ranges, layers].flatMap((list) =>
    list(addresses(nodes)).map(([name, given, peerName, peer, more]) => {
      const router = given instanceof Router ? given : build(given.scheme ?? name, nodes, given);
      return { name, peerName, peer, call: (key) => router.route(key), batch: (keys) => router.routeMany(keys), ...more };
    }),
  );
}

// Each row has a name, a router or its options, the peer's name, the peer, and any other fields of a Case.

function libraries(addrs) {
  const hashring = new HashRing(addrs);
  const position = new DataView(new ArrayBuffer(8));
  const bytes = new Uint8Array(position.buffer);
  const jump = (key) => {
    position.setBigUint64(0, h64(key));
    return addrs[jumpConsistentHash(bytes, addrs.length)];
  };
  return [
    ["ketama", { scheme: "node-hashring" }, HASHRING, (key) => hashring.get(key)],
    ["jump", {}, `${versioned("@subspace/jump-consistent-hash")}, xxhash-wasm`, jump],
    // All that the client's `getServer` does.
    ...(memjs ? [["memjs", {}, versioned("memjs"), (key) => addrs[memjs.hashCode(key) % addrs.length]]] : []),
  ];
}

function rings(addrs) {
  const numbered = (label, count, hash) => ring(addrs, (addr, node) => times(count, (i) => hash(label(addr, i, node))), true);
  const digests = Math.floor(Math.fround(Math.fround(Math.fround(1 / addrs.length) * 40) * addrs.length));
  const byHost = ring(addrs, (addr) => ketamaPoints(addr.split(":")[0], digests));
  const [libketama, spy] = [false, true].map((lastWins) => ring(addrs, (addr) => ketamaPoints(addr, 40), lastWins));
  const nginx = ring(addrs, hand.nginxPoints);
  const uhashring = numbered((addr, i) => `${addr}-${i}`, 160, hand.md5Wide);
  const jedis = numbered((_, i, node) => `SHARD-${node}-NODE-${i}`, 160, hand.murmur64a);
  const dalli = numbered((addr, i) => `${addr}:${i}`, 160, hand.sha1Word);
  const predis = numbered((addr, i) => `${addr}:${i}`, 128, crc32);
  const redisRb = numbered((addr, i) => `redis://${addr}/0:${i}`, 160, crc32);
  const [MD5, CRC, LOOP] = ["js-md5", "crc-32", "a loop"].map((hash) => `by hand: ${hash}, binary search`);
  const weighted = { scheme: "libmemcached", ketama_weighted: true };
  return [
    ["CRC-32 ring", { scheme: "nginx", consistent: true }, CRC, (key) => nginx.atOrAbove(crc32(key))],
    ["libmemcached, weighted", weighted, MD5, (key) => byHost.atOrAbove(md5Word(key))],
    ["twemproxy, fnv1a_64", { scheme: "twemproxy" }, LOOP, (key) => byHost.atOrAbove(hand.fnv1a(key))],
    ["libketama", {}, MD5, (key) => libketama.atOrAbove(md5Word(key))],
    ["spymemcached", {}, MD5, (key) => spy.atOrAbove(md5Word(key))],
    ["uhashring", {}, MD5, (key) => uhashring.atOrAbove(hand.md5Wide(key))],
    ["jedis", {}, LOOP, (key) => jedis.atOrAbove(hand.murmur64a(key))],
    ["dalli", {}, CRC, (key) => dalli.atOrBelow(crc32(key))],
    ["predis", {}, CRC, (key) => predis.atOrBelow(crc32(tag(key)))],
    ["redis-rb", { version: "4" }, CRC, (key) => redisRb.atOrBelow(crc32(key.startsWith("{") ? tag(key) : key))],
  ];
}

function tables(addrs) {
  const count = addrs.length;
  const masters = cluster(count);
  const start = (node) => Math.floor((1024 * node) / count);
  const groups = addrs.map((addr, node) => ({ addr, slots: [[start(node), start(node + 1) - 1]] }));
  const codis = new Router({ scheme: "codis", nodes: groups });
  const [bySlot, byCodisSlot] = [slotOwners(masters), slotOwners(codis, 1024)];
  const modula = (key) => addrs[hand.oneAtATime(key) % count];
  return [
    ["libmemcached, modula, default", { scheme: "libmemcached" }, "by hand: a loop", modula],
    ["redis-cluster", masters, `${KEY_SLOT}, a table`, (key) => bySlot[keySlot(key)]],
    ["codis", codis, "by hand: crc-32, a table", (key) => byCodisSlot[crc32(tag(key)) % 1024]],
    ["modulo", {}, "by hand: crc-32", (key) => addrs[crc32(key) % count]],
    ["gomemcache", {}, "by hand: crc-32", (key) => addrs[crc32(key) % count]],
    ["python-memcached", {}, "by hand: crc-32", (key) => addrs[((crc32(key) >>> 16) & 0x7fff) % count]],
    ["phpredis", {}, "by hand: crc-32", (key) => addrs[Math.floor((crc32(tag(key)) * count) / 0xffffffff)]],
  ];
}

function scores(addrs) {
  const seeds = addrs.map((addr) => h64(addr));
  const [lows, highs] = [0, 1].map((half) => Int32Array.from(seeds, (seed) => hand.halves(seed)[half]));
  const goRedis = (key) => {
    const position = h64(tag(key));
    return highest(addrs, (node) => hand.xorshift(position ^ seeds[node]));
  };
  const rendezvous = (key) => {
    const [low, high] = hand.halves(h64(tag(key)));
    return highest(addrs, (node) => hand.draw(low ^ lows[node], high ^ highs[node]));
  };
  const pymemcache = (key) => {
    const narrow = key.replace(/[\u{100}-\u{10ffff}]/gu, (wide) => String.fromCharCode(wide.codePointAt(0) & 255));
    return highest(addrs, (node) => murmur3(`${addrs[node]}-${narrow}`).result());
  };
  const [LOOP, slow] = ["by hand: a loop over nodes", { peerKeys: Math.min(1000, 10_000 / addrs.length) }];
  return [
    ["go-redis", {}, LOOP, goRedis, slow],
    ["rendezvous", {}, LOOP, rendezvous],
    ["pymemcache", {}, LOOP, pymemcache, slow],
  ];
}

function ranges(addrs) {
  const IDS = 999_999_000;
  const width = IDS / addrs.length;
  const spans = addrs.map((node, i) => ({ first: i * width, last: (i + 1) * width - 1, node }));
  const lasts = spans.map(({ last }) => last);
  const peer = (key) => (key.startsWith("user:") ? addrs[hand.search(lasts, parseInt(key.slice(5), 10))] : null);
  const reshape = (key) => `user:${crc32(key) % IDS}:${key}`;
  return [["range", { tables: [{ prefix: "user:", ranges: spans }] }, "by hand: parse, binary search", peer, { reshape }]];
}

/** The layout of examples/tenants.yaml, which has five nodes for each partition. */
function layers(addrs) {
  const partitions = Math.ceil(addrs.length / 5);
  const router = Router.parse(`
    scheme: layered
    fields: [tenant, kind, rest]
    route:
      hash: tenant
      with: crc32
      buckets: ${partitions}
      as: p
      then:
        match: kind
        cases: {session: "{p}-4:11211"}
        else: {hash: rest, with: crc32, buckets: 4, as: q, then: "{p}-{q}:11211"}
  `);
  const owners = times(partitions, (p) => times(5, (q) => `${p}-${q}:11211`));
  const peer = (key) => {
    const first = key.indexOf(":");
    const second = key.indexOf(":", first + 1);
    const partition = owners[crc32(key.slice(0, first)) % partitions];
    return partition[key.slice(first + 1, second) === "session" ? 4 : crc32(key.slice(second + 1)) % 4];
  };
  const reshape = (key) => `tenant${crc32(key) % 5000}:${key}:1`;
  return [["layered", router, "by hand: split, crc-32", peer, { reshape }]];
}
