import { exercise } from "./exercise.js";

export default { fetch: async () => new Response(await exercise()) };
