// Which of the core's functions are compiled for size, by the modules that their names mention.

/** The first tier that matches decides. A function that none matches is compiled for speed. */
const TIERS = /** @type {const} */ ([
  // Once for each file or less, although hot modules hold or use them.
  ["cold", /btree::|hashbrown::|serde\w*::|fmt::Debug/],
  [
    "cold",
    within(
      "datafile::parquet::(read::footer|read::shape|write::footer|write::schema|infer|schema)",
      "datafile::orc::footer",
    ),
  ],
  // For each batch or file.
  ["cold", /^<?lithify::io::(apart|concurrent)::/],
  ["cold", /^<?lithify::(read::(change_reader|BucketReader)|datafile::(writer|columns|layout)::)/],
  ["cold", within("column::(export|ipc)", "input::(ipc|batches)", "write::create")],
  // For each value, but of the rarer formats and functions.
  [
    "warm",
    within(
      "datafile::(orc|avro|index|parquet::(thrift|page_header))",
      "merge::sketch",
      "merge::aggregate::(collections|nested|values)",
    ),
  ],
  ["warm", within("input", "read::(changes|changelog|lookup|filtered)", "datafile::statistics")],
  ["warm", /drop_in_place|drop_glue/],
  ["hot", within("merge", "column", "datafile", "read", "write::(buffer|route)", "wasm::rows")],
  // For each manifest entry or request.
  ["warm", within("format::(avro|binary_row|cursor|datum|java_hash|roaring)", "io")],
  [
    "cold",
    within("collections", "commit", "compact", "error", "execute", "format", "history", "maintain", "message", "plan"),
  ],
  ["cold", within("staged", "table", "validate", "wasm", "write")],
  // Libraries' generic code over their own types.
  ["cold", /slice::sort::/],
  ["warm", /std::io::|core::str::|lzma_rust2::|flate2::|bzip2::|lz4_flex::frame::|arrow_schema::/],
]);

/** @type {Record<string, string[]>} */
const ATTRIBUTES = { cold: ["optsize", "minsize"], warm: ["optsize"] };

const FUNCTION = /^; (.*)\n(; Function Attrs:.*\n)?define [^@]*@(_R\w+)\(([\s\S]*?)\n}/gm;

/**
 * @param {string} module unoptimised LLVM IR, in which rustc has put each function's name above it
 * @returns {[symbol: string, attribute: string][]}
 */
export function attributesFor(module) {
  const functions = Array.from(module.matchAll(FUNCTION), ([, name = "", attributes = "", symbol = "", body = ""]) => ({
    symbol,
    heat: heatOf(name, body),
    mustInline: attributes.includes("alwaysinline"),
    callees: body.match(/(?<=@)_R\w+/g) ?? [],
  }));
  const calledWhenHot = new Set(functions.flatMap(({ heat, callees }) => (heat in ATTRIBUTES ? [] : callees)));
  return functions.flatMap(({ symbol, heat, mustInline }) => {
    // Inlined into its only caller, a hot function would be compiled as that one is.
    const staysApart = heat === "hot" && !mustInline && !calledWhenHot.has(symbol);
    return (staysApart ? ["noinline"] : (ATTRIBUTES[heat] ?? [])).map((attribute) => [symbol, attribute]);
  });
}

/** @type {(name: string, body: string) => string} */
function heatOf(name, body) {
  const heat = TIERS.find(([, pattern]) => pattern.test(name))?.[0] ?? "";
  // An async function of a hot module runs once for each batch, and leaves the rows to the kernels that it calls.
  return heat === "hot" && body.includes("panic_const_async_fn_resumed") ? "cold" : heat;
}

/** @param {string[]} modules */
function within(...modules) {
  return new RegExp(`\\blithify::(${modules.join("|")})::`);
}
