// YAML 1.2 wants every line of a flow collection or a quoted string indented deeper than its key, but kubectl's
// parser does not. Indentation means nothing on those lines, so adding to it changes no value. js-yaml has no lenient
// mode, but it names each such line, so no YAML syntax is interpreted here.
import { parseEvents, YAMLException } from "js-yaml";
import { FleetfitError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";

/** A document is parsed once more for each loose line. This bounds the characters that are parsed again. */
const MAX_REPARSED = 2 ** 27;

export function isLooseIndentation(error: unknown): error is YAMLException {
  return error instanceof YAMLException && error.reason === "deficient indentation";
}

/** Returns the number, from 0, of the first line that is indented too little, unless another fault comes first. */
function firstLooseLine(document: string): number | undefined {
  try {
    parseEvents(document, { maxDepth: LIMITS.nesting });
    return undefined;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return isLooseIndentation(error) ? error.mark?.line : undefined;
  }
}

/** Returns the text with its loose lines indented. It has the same lines in the same order. */
export function indentLooseLines(text: string): string {
  let reparsed = 0;

  function indent(document: string): string {
    const lines = document.split(/(?<=\n)/);
    const deepest = lines.reduce((most, line) => Math.max(most, line.search(/[^ -]|$/)), 0);
    const padding = " ".repeat(deepest + 1);
    let previous = -1;
    let loose = firstLooseLine(document);
    // A line that is named twice, or one past the end, has a fault that indenting does not mend.
    while (loose !== undefined && loose > previous && loose < lines.length) {
      reparsed += document.length + padding.length * lines.length;
      if (reparsed > MAX_REPARSED) {
        const problem = "too many lines of lists or strings are indented less than their key; indent them";
        throw new FleetfitError("limit-exceeded", problem);
      }
      lines[loose] = padding + lines[loose];
      previous = loose;
      loose = firstLooseLine(lines.join(""));
    }
    return lines.join("");
  }

  return text
    .split(/^(?=---\s)/m)
    .map(indent)
    .join("");
}
