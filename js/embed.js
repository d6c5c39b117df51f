// Writes bytes as a JavaScript module, which src/load-embedded.js reads back.

// From `#` to `~`: bundlers would escape most other characters, and gzip does poorly on escapes.
const FIRST = 35;
const SINGLES = 90;

/**
 * The commonest bytes take one character and the rest two. Unlike base64, that keeps the repeats that gzip looks for:
 * the text gzips to 1% more than the bytes, and base64 to 32% more, which is over the budget in test/size.test.js.
 * @param {Uint8Array} bytes
 */
export function toModule(bytes) {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const byRank = Array.from(counts.keys()).toSorted((a, b) => counts[b] - counts[a]);

  /** @type {string[]} */
  const codes = [];
  byRank.forEach((byte, rank) => {
    const lead = rank < SINGLES ? [] : [FIRST + SINGLES + Math.floor(rank / SINGLES) - 1];
    codes[byte] = String.fromCharCode(...lead, FIRST + (rank % SINGLES));
  });
  const text = Array.from(bytes, (byte) => codes[byte]).join("");
  return `export default ${JSON.stringify({ first: FIRST, singles: SINGLES, byRank, length: bytes.length, text })};\n`;
}
