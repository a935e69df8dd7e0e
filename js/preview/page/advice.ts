// The core's advice names the options of the command line and the library. The page has settings instead, or nothing.

const REWORDINGS: [RegExp, string][] = [
  [/ with --(?:time-zone|jdk) \(\w+\)/g, " under Settings"],
  [/Raise the (?:memory )?budget\./g, "Raise the memory budget under Settings."],
  [/ or set forbiddenIsMissing/g, ""],
  [
    /Give one in LITHIFY_EXTERNAL_PATHS,[^.]*\./g,
    "The page cannot reach it. The command line can, with LITHIFY_EXTERNAL_PATHS.",
  ],
  [/Name it as (?=.* with --catalog )/g, "On the command line, name it as "],
  [/(?<=\. )validate lists/g, "lithify validate lists"],
];

export function forThePage(text: string): string {
  return REWORDINGS.reduce((reworded, [pattern, words]) => reworded.replace(pattern, words), text);
}
