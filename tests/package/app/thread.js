import { exercise } from "./exercise.js";

exercise().then(postMessage, (error) => postMessage(String(error)));
