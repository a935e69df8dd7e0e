// Starts the installed Chromium.

import { installed } from "./installed.js";

/** Takes playwright-core's `chromium`, since each suite installs its own. */
export function launch(chromium) {
  const executablePath = installed("LITHIFY_CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
