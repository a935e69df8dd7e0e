// `npm start [-- ARGS]`: builds what is missing, then runs the demo or the given command.

import { build } from "./lib/build.js";

// Only `write` can need the decoder of Parquet files.
build({ parquet: process.argv.includes("write") });
// npm moves to the package's folder, but paths among the arguments mean the user's.
process.chdir(process.env.INIT_CWD ?? ".");
if (process.argv.length === 2) process.argv.push("demo");
await import(new URL("../dist/cli/main.js", import.meta.url).href);
