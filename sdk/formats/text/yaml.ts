import {
  CORE_SCHEMA,
  constructFromEvents,
  DEFAULT_SCALAR_STYLE_RULES,
  dump,
  floatCoreTag,
  intCoreTag,
  mergeTag,
  parseEvents,
  SCALAR_STYLE,
  type ScalarStyleRule,
  type ScalarTagDefinition,
  strTag,
  YAMLException,
} from "js-yaml";
import { FleetfitError } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { lineFinder, type Outline, type Parsed } from "./outline.js";
import { checkAliases, outlineYaml } from "./yaml-events.js";
import { indentLooseLines, isLooseIndentation } from "./yaml-indentation.js";

/** Reads YAML 1.2 with merge keys. An empty document is null. */
export function parseYaml(text: string): Parsed {
  checkLimit(text.length, LIMITS.yamlBytes, "bytes of YAML (JSON may be larger)");
  try {
    return constructLeniently(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = error.mark && error.mark.line + 1;
    if (error.reason.includes("maxDepth")) {
      throw new FleetfitError("limit-exceeded", `the nesting is deeper than the limit of ${LIMITS.nesting}`, { line });
    }
    const template = /(?:^|[:-]) *\{\{/m.exec(text);
    if (template && (error.reason.includes("complex keys") || line === lineFinder(text)(template.index))) {
      const problem = "this is a template, not YAML; render it first, as with `helm template`";
      throw new FleetfitError("syntax", problem, { line: lineFinder(text)(template.index) });
    }
    const reason = error.reason.slice(0, 200).replace(/\p{Cc}/gu, "?");
    throw new FleetfitError("syntax", `this is not valid YAML or JSON: ${reason}`, { line });
  }
}

function constructLeniently(text: string): Parsed {
  try {
    return construct(text);
  } catch (error) {
    if (!isLooseIndentation(error)) throw error;
    const reindented = indentLooseLines(text);
    try {
      return { ...construct(reindented), reindented };
    } catch (later) {
      // A bracket or a quote that is never closed runs on to the end, far from the line that the first error names.
      throw later instanceof YAMLException ? error : later;
    }
  }
}

function construct(text: string): Parsed {
  const parse = (): ReturnType<typeof parseEvents> => parseEvents(text, { maxDepth: LIMITS.nesting });
  const events = parse();
  checkAliases(text, events);
  const respelt = new Set<number>();
  const schema = CORE_SCHEMA.withTags(mergeTag, noting(intCoreTag, respelt), noting(floatCoreTag, respelt));
  // checkAliases has already bounded what merges can copy.
  const options = { source: text, schema, maxTotalMergeKeys: -1 };
  let roots: Outline[] | undefined;
  // Parsing again, on the rare occasion, is cheaper than keeping the events.
  const outline = (document: number): Outline => {
    roots ??= outlineYaml(text, parse()).roots;
    return roots[document];
  };
  try {
    return { documents: constructFromEvents(events, options), repeatedKeys: [], respelt, outline };
  } catch (error) {
    // With `json` the last of a repeated key wins, and any other fault is thrown again.
    const documents = constructFromEvents(events, { ...options, json: true });
    const { repeatedKeys } = outlineYaml(text, events);
    if (repeatedKeys.length === 0) throw error;
    return { documents, repeatedKeys, respelt, outline };
  }
}

function noting(tag: ScalarTagDefinition<number>, respelt: Set<number>): ScalarTagDefinition<number> {
  return {
    ...tag,
    resolve(spelling, isExplicit, tagName) {
      const value = tag.resolve(spelling, isExplicit, tagName);
      if (typeof value === "number" && String(value) !== spelling) respelt.add(value);
      return value;
    },
  };
}

/** Go's parser, which kubectl uses, drops underscores and takes `0X1F`, so it reads more texts as numbers. */
function isNumberToGo(text: string): boolean {
  const digits = text.replaceAll("_", "");
  return /^[-+.\d]/.test(text) && /^[-+]?(0[box][\da-f]+|(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?)$/i.test(digits);
}

const STYLE_RULES: ScalarStyleRule[] = [
  (layout) => {
    const isText = layout.node.tag === strTag.tagName;
    if (isText && isNumberToGo(layout.node.value)) layout.style = SCALAR_STYLE.SINGLE_QUOTED;
  },
  ...Object.values(DEFAULT_SCALAR_STYLE_RULES),
];

/** Writes one YAML document for each value. From `flowLevel` levels down, maps and lists are written on one line. */
export function writeYaml(documents: readonly unknown[], flowLevel = -1): string {
  const options = { flowLevel, noRefs: true, lineWidth: -1, flowBracketPadding: true, skipInvalid: true };
  return documents.map((document) => dump(document, { ...options, scalarStyleRules: STYLE_RULES })).join("---\n");
}
