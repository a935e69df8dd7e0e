// `npm start [-- ARGS]`: builds what the command needs, then runs it. Without a command it runs the demo.

import { build } from "./lib/build.js";

if (process.argv.length === 2) process.argv.push("demo");
build(needsOf(process.argv[2]));
// npm moves to the package's folder, but paths among the arguments mean the user's.
process.chdir(process.env.INIT_CWD ?? ".");
await import(new URL("../dist/cli/main.js", import.meta.url).href);

/**
 * @param {string | undefined} command
 * @returns {Parameters<typeof build>[0]}
 */
function needsOf(command) {
  switch (command) {
    // The demo's table is small, so optimising would take far longer than it saves.
    case "demo":
    case "help":
    case "--help":
    case "--version":
      return { quick: true, modules: ["lithify"] };
    case "preview":
      return { modules: ["lithify", "plan"] };
    case "write":
      return { modules: ["lithify", "parquet"] };
    default:
      return { modules: ["lithify"] };
  }
}
