import { messagesFromJava, messagesToJava } from "lithify";

/** The messages as they arrive after a trip through Java's binary form. */
export const viaJava = async (messages, version) => messagesFromJava(await messagesToJava(messages, { version }));
