// Rows from JSON Lines, or from JSON that is an array of objects. Numbers are passed on as they were spelt.

import { type Column, columnFinder, ensureRowWithin, inputError, type TextRow } from "./dialect.js";
import { isSpelt, type Spellings } from "./spellings.js";

/** It ends at the first quote behind an even number of backslashes. A loop over its escapes would overflow the stack. */
const STRING = String.raw`"[^"\\]*"|"[^]*?(?<!\\)(?:\\\\)*"`;
const TOKENS = new RegExp(String.raw`(${STRING})(?:\s*:\s*(${STRING}))?|[{}[\]]|NaN|-?Infinity`, "g");

export async function* jsonRows(
  file: string,
  text: AsyncIterable<string>,
  columns: Column[],
  spellings: Spellings,
): AsyncGenerator<TextRow> {
  const find = columnFinder(columns);
  for await (const [object, line] of objects(file, text)) {
    let depth = 0;
    const respell = (token: string, key?: string, value?: string): string => {
      if (/^[{[]/.test(token)) depth++;
      else if (/^[}\]]/.test(token)) depth--;
      // Python prints these bare.
      else if (key === undefined) return `"${token}"`;
      const column = depth === 1 && key && value ? find(parseString(key)) : undefined;
      if (!column || !value || !isSpelt(column)) return token;
      return `${key}:${JSON.stringify(spellings.respell(parseString(value), column, { file, line, column: column.name }))}`;
    };
    const parseString = (literal: string): string => {
      try {
        return JSON.parse(literal);
      } catch {
        throw inputError({ file, line }, "not valid JSON: a string has a bad escape or a control character");
      }
    };
    yield [object.replace(TOKENS, respell).replace(/[\r\n]/g, " "), line];
  }
}

/** Cuts the text into its outermost objects. The core checks what is inside them. */
async function* objects(file: string, text: AsyncIterable<string>): AsyncGenerator<TextRow> {
  let [line, firstLine, depth, begun, previous] = [1, 1, 0, "", ""];
  let [inString, isEscaped, inArray] = [false, false, false];
  let begunBytes = 0;
  const extend = (part: string): void => {
    begun += part;
    begunBytes += Buffer.byteLength(part);
    ensureRowWithin(begunBytes, { file, line: firstLine }, "an object or a string is never closed");
  };
  for await (const piece of text) {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece.charAt(at);
      if (character === "\r" || character === "\n") {
        if (inString) throw inputError({ file, line }, "not valid JSON: a string is not closed");
        if (character === "\r" || previous !== "\r") line++;
      } else if (inString) {
        inString = isEscaped || character !== '"';
        isEscaped = !isEscaped && character === "\\";
      } else if (character === "{") {
        if (depth++ === 0) [start, firstLine] = [at, line];
      } else if (depth > 0) {
        inString = character === '"';
        if (character === "}" && --depth === 0) {
          extend(piece.slice(start, at + 1));
          yield [begun, firstLine];
          begun = "";
          begunBytes = 0;
        }
      } else if (character === (inArray ? "]" : "[")) {
        inArray = !inArray;
      } else if (!/[\s,]/.test(character)) {
        throw inputError({ file, line }, `expected an object for each row, and found ${JSON.stringify(character)}`);
      }
      previous = character;
    }
    if (depth > 0) extend(piece.slice(start));
  }
  if (depth > 0) throw inputError({ file, line: firstLine }, "not valid JSON: an object is never closed");
  if (inArray) throw inputError({ file, line }, "not valid JSON: the array is never closed");
}
