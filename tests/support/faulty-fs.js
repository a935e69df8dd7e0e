// Loaded ahead of the command line: makes the file system behave as FAULT, a name below, says.

import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { setTimeout } from "node:timers/promises";

const { FAULT, CODE, SIGNAL, PATTERN } = process.env;
const { link, open, readdir } = fs;
const failure = () => Object.assign(new Error(`${CODE}: simulated`), { code: CODE });

/** Calls `effect` whenever a path that matches PATTERN has been linked or removed. */
function afterChange(effect) {
  for (const name of ["link", "rm"]) {
    const original = fs[name];
    fs[name] = async (...words) => {
      await original(...words);
      if (new RegExp(PATTERN).test(words[name === "link" ? 1 : 0])) await effect();
    };
  }
}

async function signalTwice() {
  for (const _ of [1, 2]) {
    process.kill(process.pid, SIGNAL);
    await setTimeout(20);
  }
}

const FAULTS = {
  "no links"() {
    fs.link = () => Promise.reject(failure());
  },
  "no folder sync"() {
    fs.open = async (...words) => {
      const handle = await open(...words);
      if ((await handle.stat()).isDirectory()) handle.sync = () => Promise.reject(failure());
      return handle;
    };
  },
  "signals after a change": () => afterChange(signalTwice),
  "signals at the report"() {
    const write = process.stdout.write.bind(process.stdout);
    process.stdout.write = (...words) => void signalTwice().then(() => write(...words));
    process.on("exit", () => process.kill(process.pid, SIGNAL));
  },
  "no snapshots after a link"() {
    fs.link = async (from, to) => {
      await link(from, to);
      if (!new RegExp(PATTERN).test(to)) return;
      fs.readdir = (path, options) => (path.endsWith("snapshot") ? Promise.reject(failure()) : readdir(path, options));
      syncBuiltinESMExports();
    };
  },
};
FAULTS[FAULT]();
syncBuiltinESMExports();
