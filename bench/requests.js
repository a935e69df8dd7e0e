// `TABLE [MEBIBYTES]`: compacts the table, and prints how many requests its store got.

import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";

const [folder = "", mebibytes] = process.argv.slice(2);
let requests = 0;

/**
 * @template {object} T
 * @param {T} target a store, or one of its uploads
 * @returns {T}
 */
function counted(target) {
  return new Proxy(target, {
    get(_, name) {
      const member = Reflect.get(target, name);
      if (typeof member !== "function" || name === "prepare") return member;
      return async (/** @type {unknown[]} */ ...args) => {
        requests++;
        const answer = await member.apply(target, args);
        return name === "upload" ? counted(answer) : answer;
      };
    },
  });
}

const table = await openTable(counted(fsStore(folder)));
await table.compact(mebibytes ? { memoryBytes: Number(mebibytes) << 20 } : {});
console.log(requests);
