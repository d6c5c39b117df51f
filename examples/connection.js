// A connection to one Redis server, for cluster-client.js. It speaks RESP2, and knows nothing of clusters.

import { connect } from "node:net";

/** @import { Argument } from "shardroute" */
/** @typedef {any} Reply a Buffer, string, number, null, ServerError, or an array of them */

const CRLF = Buffer.from("\r\n");
const TIMEOUT_MS = 10_000;

/** An error reply. */
export class ServerError extends Error {}

/** A failed connection. Unless `sent` is false, the server may have run the command. */
export class ConnectionError extends Error {
  /**
   * @param {string} message
   * @param {boolean} sent
   */
  constructor(message, sent) {
    super(message);
    this.sent = sent;
  }
}

export class Connection {
  closed = false;
  #socket;
  #received = Buffer.alloc(0);
  /** @type {{ resolve: (reply: Reply) => void, reject: (error: Error) => void }[]} */
  #waiting = [];

  /** @param {string} addr */
  constructor(addr) {
    const colon = addr.lastIndexOf(":");
    const address = { host: addr.slice(0, colon), port: Number(addr.slice(colon + 1)) };
    let [connected, cause] = [false, "closed"];
    this.#socket = connect({ ...address, noDelay: true, timeout: TIMEOUT_MS })
      .on("connect", () => (connected = true))
      .on("data", (data) => this.#receive(data))
      .on("timeout", () => this.#socket.destroy(new Error("timed out")))
      .on("error", (error) => (cause = error.message))
      .on("close", () => {
        this.closed = true;
        for (const { reject } of this.#waiting.splice(0)) reject(new ConnectionError(`${addr}: ${cause}`, connected));
      });
  }

  /**
   * Sends commands back to back, so that no other caller's come between them.
   * @param {(readonly Argument[])[]} commands
   * @returns {Promise<Reply[]>}
   */
  send(commands) {
    this.#socket.write(Buffer.concat(commands.flatMap(encode)));
    return Promise.all(commands.map(() => new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }))));
  }

  close() {
    this.#socket.destroy();
  }

  /** @param {Buffer} data */
  #receive(data) {
    this.#received = Buffer.concat([this.#received, data]);
    for (let read; (read = decode(this.#received, 0)); ) {
      this.#received = this.#received.subarray(read.end);
      this.#waiting.shift()?.resolve(read.reply);
    }
  }
}

/** @param {readonly Argument[]} args */
function encode(args) {
  const words = args.map((arg) => (arg instanceof Uint8Array ? arg : Buffer.from(String(arg))));
  const framed = words.flatMap((word) => [Buffer.from(`$${word.length}\r\n`), word, CRLF]);
  return [Buffer.from(`*${args.length}\r\n`), ...framed];
}

/**
 * The reply at `start`, or null if it has not all arrived.
 * @param {Buffer} bytes
 * @param {number} start
 * @returns {{ reply: Reply, end: number } | null}
 */
function decode(bytes, start) {
  const lineEnd = bytes.indexOf(CRLF, start);
  if (lineEnd < 0) return null;
  const [type, line] = [String.fromCharCode(bytes[start]), bytes.toString("utf8", start + 1, lineEnd)];
  const number = Number(line);
  let end = lineEnd + 2;
  if (type === "+") return { reply: line, end };
  if (type === "-") return { reply: new ServerError(line), end };
  if (type === ":") return { reply: number, end };
  if (number < 0) return { reply: null, end };
  if (type === "$") {
    return end + number + 2 > bytes.length ? null : { reply: bytes.subarray(end, end + number), end: end + number + 2 };
  }
  const items = [];
  while (items.length < number) {
    const item = decode(bytes, end);
    if (!item) return null;
    items.push(item.reply);
    end = item.end;
  }
  return { reply: items, end };
}
