// `npm run build [-- --quick] [MODULE…]`. Without a name it builds every module.

import { parseArgs } from "node:util";
import { build } from "./lib/build.js";
import { MODULE_NAMES } from "./lib/modules.js";
import { fail } from "./lib/run.js";

const { values, positionals } = parseArgs({ options: { quick: { type: "boolean" } }, allowPositionals: true });
const modules = MODULE_NAMES.filter((name) => positionals.length === 0 || positionals.includes(name));
if (modules.length < positionals.length) fail(`the modules are ${MODULE_NAMES.join(", ")}`);
build({ quick: values.quick ?? false, modules });
