// `npm run race -- [--commits N] [--peer java|pypaimon] [--place disk|s3]`: races until N commits have been
// acknowledged, for each peer and place, freely and with delays. First the peer stalls for longer than lithify waits.

import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { peerPython } from "../../scripts/lib/peers.js";
import { PEERS } from "./peers.js";
import { PLACES } from "./places.js";
import { overtake, race } from "./race.js";

/** Each table stays small, so that a commit costs the same throughout. */
const PEER_COMMITS_PER_TABLE = 50;
const MOST_DELAY_MILLIS = 100;
const STALL_MILLIS = 40_000;

const { values } = parseArgs({
  options: {
    commits: { type: "string", default: "5000" },
    peer: { type: "string", multiple: true, default: Object.keys(PEERS) },
    place: { type: "string", multiple: true, default: Object.keys(PLACES) },
  },
});
process.env.LITHIFY_PYTHON ??= peerPython();

for (const placeName of values.place) {
  for (const peerName of values.peer) {
    const place = await PLACES[placeName]();
    const peer = PEERS[peerName](place.peerEnv);
    try {
      assert.equal(await overtake(place, peer, STALL_MILLIS), 0, "a stalled rename replaced lithify's snapshot");
      console.log(`${peerName}, ${placeName}: a stalled rename failed, and both commits are in the table`);
      await raceMany(place, peer, `${peerName}, ${placeName}`);
    } finally {
      peer.stop();
      place.stop();
    }
  }
}

/** Prints the totals after each table, every one of which has been checked. */
async function raceMany(place, peer, label) {
  const modes = [0, MOST_DELAY_MILLIS].map((mostDelay) => ({ mostDelay, total: { peer: 0, lithify: 0, replaced: 0 } }));
  while (modes.some(({ total }) => total.peer + total.lithify < Number(values.commits))) {
    for (const { mostDelay, total } of modes) {
      const counts = await race(place, peer, { count: PEER_COMMITS_PER_TABLE, mostDelay });
      for (const key of Object.keys(total)) total[key] += counts[key];
      console.log(`${label}, ${mostDelay ? "delayed" : "free"}: ${JSON.stringify(total)}`);
    }
  }
}
