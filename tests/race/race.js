// lithify and a peer commit one row at a time to one table. The peer then reads it: each acknowledged row must be there once.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createTable } from "lithify";
import { collect } from "../support/tables.js";

// Neither side should give up, or spend the race asleep.
const OPTIONS = {
  "write-only": true,
  "commit.max-retries": 1000,
  "commit.min-retry-wait": "1 ms",
  "commit.max-retry-wait": "20 ms",
};
const WRITES_PER_COMPACTION = 10;

/**
 * The peer commits `count` times, and lithify about as often. With `mostDelay`, each of the peer's renames waits up to
 * so many milliseconds after its check. Gives the acknowledged commits, and how many of lithify's were replaced first.
 */
export async function race(place, peer, { count, mostDelay = 0 }) {
  const delays = Array.from({ length: mostDelay && 10 * count }, () => Math.ceil(Math.random() * mostDelay));
  const { location, store, peerDelays } = place.newTable(delays);
  const { watched, countReplaced } = watchingSnapshots(store);
  const table = await createTable(watched, { schema: "id INT", options: OPTIONS });
  const [theirs, ours] = [[], []];
  let [isRacing, compactions, paceMillis] = [true, 0, 0];

  const runPeer = async () => {
    let last;
    for await (const id of peer.write(location, count, peerDelays)) {
      paceMillis = last ? Math.min(performance.now() - last, 500) : 0;
      last = performance.now();
      theirs.push(id);
    }
  };
  const runLithify = async () => {
    while (isRacing) {
      // Unpaced, the faster side would starve the other. The pause lands anywhere in the peer's cycle.
      await sleep(2 + (Math.random() * paceMillis) / 2);
      if (ours.length > theirs.length) continue;
      const id = -1 - ours.length;
      assert.ok((await table.commit(await table.write([{ id }]))).committed);
      ours.push(id);
      if (ours.length % WRITES_PER_COMPACTION === 0 && (await table.compact()).committed) compactions++;
    }
  };
  await Promise.all([runPeer().finally(() => (isRacing = false)), runLithify()]);
  await assertHolds(peer, location, table, [...theirs, ...ours]);
  return { peer: theirs.length, lithify: ours.length + compactions, replaced: await countReplaced() };
}

/**
 * The peer stands still for `stallMillis` between its check and its rename, and lithify commits meanwhile. `meanwhile`
 * is first given the path of the peer's temporary file. Gives how many of lithify's snapshots were replaced.
 */
export async function overtake(place, peer, stallMillis, meanwhile = () => {}) {
  const { location, store, peerDelays } = place.newTable([stallMillis]);
  const { watched, countReplaced } = watchingSnapshots(store);
  const table = await createTable(watched, { schema: "id INT", options: OPTIONS });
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
  await Promise.all([collect(peer.write(location, 1, peerDelays)), runLithify()]);
  await assertHolds(peer, location, table, [1, -1]);
  return countReplaced();
}

async function assertHolds(peer, location, table, ids) {
  const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
  assert.deepEqual(sorted(await collect(peer.read(location))), sorted(ids), "a commit was lost or doubled");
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
