// Draws the README's chart: CPU time by contender, with a panel for each workload.

import { LABELS } from "./report.js";

const ORDER = ["wasm", "wasm-warm", "native", "paimon-rust", "duckdb", "java-warm", "java-cold"];
const [WIDTH, LABEL_WIDTH, ROW, TOP] = [760, 140, 26, 62];

/**
 * @param {[title: string, outcome: import("./measure.js").Outcome][]} panels
 * @returns {string} SVG
 */
export function chart(panels) {
  const shown = ORDER.filter((name) => panels.every(([, { figures }]) => name in figures));
  const seconds = panels.map(([, { figures }]) => shown.map((name) => (figures[name]?.cpuMs ?? 0) / 1000));
  const panelWidth = (WIDTH - LABEL_WIDTH - 16) / panels.length;
  const scale = (panelWidth - 64) / Math.max(...seconds.flat());
  const labels = shown.map((name, row) => text(LABEL_WIDTH, TOP + row * ROW + 14, LABELS[name], 'text-anchor="end"'));
  const bars = panels.flatMap(([title], panel) => {
    const left = LABEL_WIDTH + 10 + panel * panelWidth;
    const bar = (/** @type {number} */ value, /** @type {number} */ row) => {
      const [y, width, fill] = [
        TOP + row * ROW,
        Math.max(1, Math.round(value * scale)),
        LABELS[shown[row] ?? ""]?.startsWith("lithify") ? "#1a63c7" : "#9aa3ad",
      ];
      const shape = `<rect x="${left}" y="${y}" width="${width}" height="${ROW - 8}" rx="2" fill="${fill}"/>`;
      return shape + text(left + width + 6, y + 14, `${value.toFixed(2)} s`);
    };
    return [text(left, TOP - 10, title, 'font-weight="600"'), ...(seconds[panel] ?? []).map(bar)];
  });
  const [heading, height] = ["CPU time to compact two million upserts (less is better)", TOP + shown.length * ROW + 8];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img"`,
    '  font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
    `<title>${heading}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>`,
    text(16, 26, heading, 'font-size="15" font-weight="600"'),
    ...labels,
    ...bars,
    "</svg>\n",
  ].join("\n");
}

/** @type {(x: number, y: number, words: string | undefined, attributes?: string) => string} */
function text(x, y, words, attributes) {
  return `<text x="${x}" y="${y}"${attributes ? ` ${attributes}` : ""}>${words}</text>`;
}
