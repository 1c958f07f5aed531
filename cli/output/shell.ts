// Writes lines for a POSIX shell. Names come from users' files, so none may be read as anything but one word.
import { safe } from "./text.js";

/** Returns one word of a command. A control character is spelt out, so that it cannot act on a terminal either. */
export function shellWord(text: string): string {
  return /^[\w./:@-][\w./:@=-]*$/.test(text) ? text : `'${safe(text).replaceAll("'", "'\\''")}'`;
}

export function shellCommand(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

export function shellComment(text: string): string {
  return `# ${safe(text)}`;
}
