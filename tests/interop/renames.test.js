// Real Java and pypaimon check that a snapshot is absent and then rename theirs onto it. `npm run race` is the long form.

import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { test } from "node:test";
import { PEERS } from "../race/peers.js";
import { PLACES } from "../race/places.js";
import { overtake, race } from "../race/race.js";

for (const [name, start] of Object.entries(PEERS)) {
  test(`no commit is lost or doubled beside ${name}`, async (t) => {
    const [disk, peer] = [await PLACES.disk(), start()];
    t.after(peer.stop);
    await t.test("when both commit all the time", () => race(disk, peer, { count: 25, mostDelay: 60 }));
    await t.test("when its rename replaces lithify's snapshot", async () => {
      assert.equal(await overtake(disk, peer, 3000), 1);
    });
    await t.test("when it is taken for dead, but is only slow", async () => {
      const longAgo = new Date(Date.now() - 60_000);
      assert.equal(await overtake(disk, peer, 3000, (path) => utimesSync(path, longAgo, longAgo)), 0);
    });
  });
}
