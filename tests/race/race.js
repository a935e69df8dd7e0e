// lithify and a peer commit one row at a time to one table. The peer then reads it: each acknowledged row must be there once.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createTable } from "lithify";

// Neither side should give up, or spend the race asleep or reading manifests.
const OPTIONS = {
  "write-only": true,
  "manifest.merge-min-count": 3,
  "commit.max-retries": 1000,
  "commit.min-retry-wait": "1 ms",
  "commit.max-retry-wait": "20 ms",
};
const WRITES_PER_COMPACTION = 10;

/**
 * Each side writes `count` rows, and lithify compacts now and then. With `mostDelay`, each of the peer's renames waits
 * up to so many milliseconds after its check. Gives the acknowledged commits, and how many of lithify's were replaced.
 */
export async function race(place, peer, { count, mostDelay = 0 }) {
  const delays = Array.from({ length: mostDelay && 10 * count }, () => Math.ceil(Math.random() * mostDelay));
  const { table, countReplaced } = await newTable(place, peer, delays);
  const [ids, failed] = [[], []];
  let [compactions, peerMillis] = [0, 0];
  const byPeer = async (id) => {
    const began = performance.now();
    const [acknowledged] = await peer.commit(id);
    peerMillis = Math.min(performance.now() - began, 500);
    (acknowledged ? ids : failed).push(id);
  };
  const byLithify = async (id) => {
    // This lands anywhere in the peer's commit.
    await sleep(Math.random() * peerMillis);
    assert.ok((await table.commit(await table.write([{ id }]))).committed);
    ids.push(id);
    if (id % WRITES_PER_COMPACTION === 0 && (await table.compact()).committed) compactions++;
  };
  // In heats, since the faster side would otherwise be done before the other had begun.
  for (let id = 1; id <= count; id++) await Promise.all([byPeer(id), byLithify(-id)]);
  assert.ok(failed.length <= count / 10, `${failed.length} of the peer's commits failed`);
  await assertHolds(peer, table, ids, failed);
  return { peer: count - failed.length, lithify: count + compactions, replaced: await countReplaced() };
}

/**
 * The peer stands still for `stallMillis` between its check and its rename, and lithify commits meanwhile. `meanwhile`
 * is first given the path of the peer's temporary file. Gives how many of lithify's snapshots were replaced.
 */
export async function overtake(place, peer, stallMillis, meanwhile = () => {}) {
  const { location, store, table, countReplaced } = await newTable(place, peer, [stallMillis]);
  const messages = await table.write([{ id: -1 }]);
  const runLithify = async () => {
    let temporary;
    while (!temporary) {
      await sleep(20);
      temporary = (await store.list("snapshot")).find(({ name }) => name.includes("snapshot-1"));
    }
    // By now the peer has made its check.
    await sleep(stallMillis / 20);
    meanwhile(`${location}/snapshot/${temporary.name}`);
    await table.commit(messages);
  };
  await Promise.all([peer.commit(1), runLithify()]);
  await assertHolds(peer, table, [1, -1]);
  return countReplaced();
}

async function newTable(place, peer, delays) {
  const { location, store, peerDelays } = place.newTable(delays);
  const { watched, countReplaced } = watchingSnapshots(store);
  const table = await createTable(watched, { schema: "id INT", options: OPTIONS });
  await peer.open(location, peerDelays);
  return { location, store, table, countReplaced };
}

/** A commit that `failed` may be in the table or not. */
async function assertHolds(peer, table, ids, failed = []) {
  const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
  const found = await peer.read();
  const expected = [...ids, ...failed.filter((id) => found.includes(id))];
  assert.deepEqual(sorted(found), sorted(expected), "a commit was lost or doubled");
  const { ok, findings } = await table.validate();
  assert.ok(ok, JSON.stringify(findings));
}

function watchingSnapshots(store) {
  const created = [];
  const createIfAbsent = async (path, bytes) => {
    const copy = Buffer.from(bytes);
    const isCreated = await store.createIfAbsent(path, bytes);
    if (isCreated) created.push([path, copy]);
    return isCreated;
  };
  const countReplaced = async () => {
    const kept = await Promise.all(created.map(async ([path, bytes]) => bytes.equals(await store.get(path))));
    return kept.filter((isKept) => !isKept).length;
  };
  return { watched: { ...store, createIfAbsent }, countReplaced };
}
