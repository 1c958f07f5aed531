import { FleetfitError } from "../../model/errors.js";
import { MEBIBYTE, toUnits } from "../../model/quantity.js";
import { compileSelector, SHORT_HOST, type Test } from "../../model/selector.js";
import type { Selector, Workload } from "../../model/types.js";
import { lostFields } from "../losses.js";
import { toWorkload } from "./to-workload.js";
import {
  BACKENDS,
  defaultNeeds,
  NEEDS_KEYS,
  type NeedsKey,
  type NeedsRecord,
  readTerm,
  readValue,
  writeValue,
} from "./token.js";

export const ANNOTATION_PREFIX = "needs/";

/** Makes an annotation for each value of the token that cannot be derived from the workload's fields. */
export function annotationsFor(needs: NeedsRecord, workload: Workload): Record<string, string> {
  const derived = deriveNeeds(workload, { isLockstep: needs.ls });
  const unsaid = NEEDS_KEYS.filter((key) => writeValue(needs, key) !== writeValue(derived, key));
  return Object.fromEntries(unsaid.map((key) => [ANNOTATION_PREFIX + key, writeValue(needs, key)]));
}

/** Returns the token that comes nearest to a workload. */
export function fromWorkload(workload: Workload): NeedsRecord {
  const { annotations = {}, ...fields } = workload;
  const noted = (key: NeedsKey): string | undefined => annotations[ANNOTATION_PREFIX + key];
  const derived = deriveNeeds(workload, { isLockstep: noted("ls") === "1" });
  const needs = { ...derived };
  const notedKeys = NEEDS_KEYS.filter((key) => noted(key) !== undefined);
  for (const key of notedKeys) trySet(needs, key, noted(key));
  // Where a workload was edited after it was read from a token, its fields outrank its annotations.
  const lost = (record: NeedsRecord): number => lostFields(fields, toWorkload(record, workload.id)).length;
  for (const key of notedKeys) {
    if (lost({ ...needs, [key]: derived[key] }) < lost(needs)) Object.assign(needs, { [key]: derived[key] });
  }
  return needs;
}

function deriveNeeds(workload: Workload, { isLockstep }: { isLockstep: boolean }): NeedsRecord {
  const { replicas = 1, resources = {}, capabilities = [], prefer = [] } = workload;
  const required = onlyTerm(workload.require);
  const requiredOf = (label: string): Test | undefined => required.find(({ key }) => key === label);
  const leastMemory = requiredOf("resources.memory")?.gt;
  const backend = capabilities.find((name) => BACKENDS.includes(name)) ?? capabilities[0];
  const backends = backend === undefined ? (requiredOf("capability")?.in ?? ["native"]) : [backend];
  const leaders = workload.with?.map(({ workloads }) => onlyTerm(workloads)[0]);
  const texts: Partial<Record<NeedsKey, string | number>> = {
    b: joinWords(backends),
    ar: onlyValue(requiredOf("arch")),
    mm: leastMemory && Math.ceil((leastMemory + 1) / MEBIBYTE),
    pf: joinWords(prefer.flatMap(({ where, weight = 1 }) => (weight > 0 ? termsFor(where) : []))),
    av: joinWords(termsFor(workload.avoid ?? [])),
    [isLockstep ? "gs" : "r"]: replicas,
    sp: workload.policy === "spread" ? "spread" : "pack",
    co: onlyValue(leaders?.find((test) => test?.key === "workload")),
    pr: workload.priority,
    cpu: toUnits(resources.cpu ?? 0, 1000, "up") / 1000,
    mem: Math.ceil(toUnits(resources.memory ?? 0, 1, "up") / MEBIBYTE),
    mg: workload.migrate,
  };
  const needs = defaultNeeds();
  for (const key of NEEDS_KEYS) trySet(needs, key, texts[key]?.toString());
  return needs;
}

/** A value that a token cannot hold leaves the key as it was; reading the token back then shows the loss. */
function trySet(needs: NeedsRecord, key: NeedsKey, text: string | undefined): void {
  if (text === undefined || /[\r\n]/.test(text)) return;
  try {
    readValue(needs, key, text);
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
  }
}

function joinWords(words: readonly string[]): string {
  return words.filter((word) => !/[,;\r\n]/.test(word)).join(",") || "-";
}

function onlyTerm(selector: Selector = {}): readonly Test[] {
  const { terms } = compileSelector(selector);
  return terms.length === 1 ? terms[0] : [];
}

function onlyValue(test: Test | undefined): string | undefined {
  return test?.in?.length === 1 ? test.in[0] : undefined;
}

/** Returns the token's terms for those parts of a selector that test one label. */
function termsFor(selector: Selector): string[] {
  return compileSelector(selector).terms.flatMap(([test, ...others]) => {
    if (!test?.in || others.length > 0) return [];
    const kind = test.key === SHORT_HOST || test.key === "node" ? "host" : test.key;
    return test.in.flatMap((value) => readTerm(kind === "capability" ? value : `${kind}:${value}`) ?? []);
  });
}
