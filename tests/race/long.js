// `npm run race -- [--commits N] [--peer java|pypaimon] [--place disk|s3]`: races until N commits have been
// acknowledged, for each peer and place, freely and with delays. Then the peer stalls for longer than lithify waits.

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
      for (const mostDelay of [0, MOST_DELAY_MILLIS]) {
        const label = `${peerName}, ${placeName}, ${mostDelay ? "delayed" : "free"}`;
        console.log(`${label}: ${JSON.stringify(await raceMany(place, peer, mostDelay, label))}; none lost or doubled`);
      }
      assert.equal(await overtake(place, peer, STALL_MILLIS), 0, "a stalled rename replaced lithify's snapshot");
      console.log(`${peerName}, ${placeName}, stalled: its rename failed, and it committed again`);
    } finally {
      peer.stop();
      place.stop();
    }
  }
}

async function raceMany(place, peer, mostDelay, label) {
  const total = { peer: 0, lithify: 0, replaced: 0 };
  while (total.peer + total.lithify < Number(values.commits)) {
    const counts = await race(place, peer, { count: PEER_COMMITS_PER_TABLE, mostDelay });
    for (const key of Object.keys(total)) total[key] += counts[key];
    console.error(`${label}: ${JSON.stringify(total)}`);
  }
  return total;
}
