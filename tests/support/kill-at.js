// Loaded ahead of the command line: sends the process SIGKILL just before its Nth change to the file system.

import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

let left = Number(process.env.KILL_AT);

for (const name of ["rename", "link", "rm", "unlink"]) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    // Of the temporary files' removals, only the one that follows a commit shows a state of its own.
    const counts = name !== "rm" || !/(?<!snapshot)\/\.[^/]*\.tmp$/.test(path);
    if (counts && left-- === 0) process.kill(process.pid, "SIGKILL");
    return original(path, ...rest);
  };
}
syncBuiltinESMExports();
