import type { Segments } from "../../model/errors.js";
import { workloadSchema } from "../../model/schemas.js";
import type { Workload } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { compact } from "../compact.js";
import { type Contents, type Format, UNCHECKED, type Warn } from "../format.js";
import { Losses, lostFields } from "../losses.js";
import type { Source } from "../source.js";
import { ANNOTATION_PREFIX, annotationsFor, fromWorkload } from "./from-workload.js";
import { toWorkload } from "./to-workload.js";
import { decodeNeeds, defaultNeeds, encodeNeeds } from "./token.js";

/** A file of this format has one needs token on each line. */
export const needs: Format<"needs"> = {
  name: "needs",
  // Spreadsheets take a first line of `sep=;` to name the separator.
  recognizes: ({ text }) => /^\s*(?!sep=)[a-z]+=/i.test(text),
  holds: () => ["workloads"],
  readWorkloads,
  writer: { kinds: ["workloads"], write },
};

function readWorkloads(source: Source): Workload[] {
  const lines = source.text
    .split(/\r\n?|\n/)
    // Spaces before a line's end are the editor's, not the token's.
    .map((text, index, all) => ({ token: index < all.length - 1 ? text.trimEnd() : text, line: index + 1 }))
    .filter(({ token }) => /\S/.test(token));
  const name = source.name || "needs";
  return lines.flatMap(({ token, line }, index) => {
    const [id, spot] = lines.length === 1 ? [name, {}] : [`${name}-${index}`, { line }];
    const warn: Warn = (code, message, mark) => source.report({ code, message, ...mark }, spot);
    return source.attempt(spot, () => readToken(token, id, warn)) ?? [];
  });
}

function readToken(token: string, id: string, warn: Warn): Workload {
  const record = decodeNeeds(token);
  const workload = parse(workloadSchema, toWorkload(record, id));
  const defaults = defaultNeeds();
  const unchecked = (["vb", "w", "sh"] as const).filter((key) => record[key] !== defaults[key]);
  for (const key of unchecked) {
    warn("not-honoured", `${key}=${record[key]} has no effect: nodes list no view heap or GPU block limits`, UNCHECKED);
  }
  return compact({ ...workload, annotations: annotationsFor(record, workload) });
}

function write({ workloads = [] }: Contents, warn: Warn): string {
  const losses = new Losses();
  const tokens = workloads.map((workload) => {
    const record = fromWorkload(workload);
    const copy = toWorkload(record, workload.id);
    const isOwnNote = ([field, key]: Segments): boolean =>
      field === "annotations" && String(key).startsWith(ANNOTATION_PREFIX);
    const lost = lostFields({ replicas: 1, ...workload }, copy).filter((field) => !isOwnNote(field));
    // A token never puts two copies on one node, which is more than such a workload asks for.
    const isStricter = typeof copy.replicas === "number" && copy.replicas > 1 && !workload.apart?.length;
    if (isStricter && copy.replicas === workload.replicas) lost.push(["replicas"]);
    // One token gets its id from whoever reads it.
    if (workloads.length > 1) lost.push(["id"]);
    losses.add(workload.id, lost);
    return `${encodeNeeds(record)}\n`;
  });
  losses.report("a needs token", warn);
  return tokens.join("");
}
