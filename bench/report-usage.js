// Preloaded into the command under test: at exit, writes what the whole process used to descriptor 3.

import { writeSync } from "node:fs";

process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));
