// From a workspace's texts to routers. As on the command line, these hide the credentials in their addresses.

/** @import { Source, Workspace } from "./workspace.js" */

import { Router, ShardrouteError } from "shardroute";

import { held } from "./routers.js";

/**
 * `pool` is set in a format that has pools.
 * @typedef {{ router: Router, file?: string, linked?: string, pool?: string }} Side
 */

/**
 * The pool to show, of those that the text has, and the changes that were made to it.
 * @param {Workspace} workspace
 * @param {string[]} names
 */
export function pickPool(workspace, names) {
  const { changes, onlyPool } = workspace;
  const pool = names.find((name) => name === workspace.pool) ?? names[0] ?? "";
  const isOnly = names.length < 2;
  // A text's only pool keeps its changes when it is renamed.
  if (isOnly && onlyPool !== undefined && !changes.has(pool)) {
    changes.set(pool, changes.get(onlyPool) ?? []);
    changes.delete(onlyPool);
  }
  workspace.onlyPool = isOnly ? pool : undefined;
  if (!isOnly) workspace.pool ??= pool;
  const made = changes.get(pool) ?? [];
  changes.set(pool, made);
  return { pool, changes: made };
}

/**
 * The baseline, if there is one, and then the text.
 * @param {Workspace} workspace
 * @param {string[]} names the pools of the text
 * @param {string} pool
 * @returns {Side[]}
 */
export function readSides({ source, baseline, pool: picked }, names, pool) {
  const chosen = names.length > 0 ? pool : undefined;
  if (!baseline) return [readSide(source, chosen)];
  const before = readBaseline(baseline, (old) => {
    if (old.length === 0) return undefined;
    // Among several pools, each is compared only with itself. A text's only pool takes the place of the one on show.
    return old.includes(pool) || names.length > 1 ? pool : (old.find((name) => name === picked) ?? old[0]);
  });
  return [before, readSide(source, chosen, before.router)];
}

/**
 * @param {Source} baseline
 * @param {(names: string[]) => string | undefined} pick
 */
function readBaseline(baseline, pick) {
  try {
    return readSide(baseline, pick(Router.pools(baseline.content)));
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    throw new ShardrouteError(error.code, `the text before your edits: ${error.message}`);
  }
}

/**
 * @param {Source} source
 * @param {string} [pool]
 * @param {Router} [before] the router that it will be compared with
 * @returns {Side}
 */
export function readSide({ content, file, linked }, pool, before) {
  const written = held(Router.parse(content, { pool }));
  return { router: held(written.hideCredentials(before)), file, linked, pool };
}
