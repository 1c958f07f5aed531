// Writes our selectors as Kubernetes' requirements. A rule with a part that cannot be said is left out whole.
import { LIMITS } from "../../../model/limits.js";
import { asCondition, termsOf } from "../../../model/selector.js";
import type { Condition, LabelValue, Selector, Workload } from "../../../model/types.js";
import { GPU_MODEL, readsHardware } from "../labels.js";
import { type NodeTerm, PREFERRED, REQUIRED, type Requirement } from "../pod-schema.js";
import { both, oneOf, type Term } from "../selectors.js";
import { compact } from "../template.js";
import { clusterNodeKey, isLabelKey, isLabelValue, labelValue, objectName } from "./names.js";
import type { Lose } from "./output.js";

function requirementsFor(key: string, condition: Condition): Requirement[] {
  const { exists, gt, lt } = condition;
  const texts = (values: readonly LabelValue[]): string[] => values.map(String);
  const all: (Requirement | false | undefined)[] = [
    condition.in && oneOf(key, texts(condition.in)),
    !!condition.not?.length && { key, operator: "NotIn", values: texts(condition.not) },
    exists !== undefined && { key, operator: exists ? "Exists" : "DoesNotExist" },
    // Only integers pass, so a bound between two may move to the one that fails.
    gt !== undefined && { key, operator: "Gt", values: [String(Math.floor(Number(gt)))] },
    lt !== undefined && { key, operator: "Lt", values: [String(Math.ceil(Number(lt)))] },
  ];
  return all.flatMap((requirement) => requirement || []);
}

/** Returns the terms that can match anything. They still have our keys. */
export function toTerms(selector: Selector): Term[] {
  return termsOf(selector)
    .map((term) => Object.entries(term).flatMap(([key, value]) => requirementsFor(key, asCondition(value))))
    .filter((term) => term.every(({ values }) => values?.length !== 0));
}

export function isComparison({ operator }: Requirement): boolean {
  return operator === "Gt" || operator === "Lt";
}

export function isWellSpelt(requirement: Requirement): boolean {
  return isLabelKey(requirement.key) && (requirement.values ?? []).every(isLabelValue);
}

const OPPOSITE = { In: "NotIn", NotIn: "In", Exists: "DoesNotExist", DoesNotExist: "Exists" } as const;

function negate(terms: readonly Term[]): Term[] | undefined {
  if (terms.flat().some(isComparison) || terms.reduce((ways, term) => ways * term.length, 1) > LIMITS.rules)
    return undefined;
  const opposite = (one: Requirement): Term => [{ ...one, operator: OPPOSITE[one.operator as keyof typeof OPPOSITE] }];
  return terms.map((term) => term.map(opposite)).reduce(both, [[]]);
}

/** Every node has a name, and none has this one. */
const ANY_NODE: Requirement = { key: "metadata.name", operator: "NotIn", values: ["no.such.node"] };

/** `matchFields` takes one name at a time, so a list of names becomes a term for each. */
function nodeTermsOf(term: Term): NodeTerm[] | undefined {
  const isName = ({ key }: Requirement): boolean => key === "node";
  const [names, others] = [term.filter(isName), term.filter((one) => !isName(one))];
  const matchExpressions = others.map((one) => ({ ...one, key: clusterNodeKey(one.key) }));
  if (others.some(({ key }) => readsHardware(key)) || !matchExpressions.every(isWellSpelt) || names.some(isComparison))
    return undefined;
  if (names.some(({ operator }) => operator === "DoesNotExist")) return [];

  const fieldsOf = ({ operator, values = [] }: Requirement): Requirement[] =>
    values.map((id) => ({ key: "metadata.name", operator, values: [objectName(id)] }));
  const excluded = names.filter(({ operator }) => operator === "NotIn").flatMap(fieldsOf);
  const [first, ...rest] = names.filter(({ operator }) => operator === "In");
  if (!first)
    return [compact({ matchExpressions, matchFields: others.length + excluded.length > 0 ? excluded : [ANY_NODE] })];
  const values = first.values?.filter((id) => rest.every((other) => other.values?.includes(id)));
  return fieldsOf({ ...first, values }).map((field) =>
    compact({ matchExpressions, matchFields: [field, ...excluded] }),
  );
}

function writeNodeTerms(terms: readonly Term[]): NodeTerm[] | undefined {
  const written = terms.map(nodeTermsOf);
  return written.every((term) => term !== undefined) ? written.flat() : undefined;
}

function writeRequired({ require, avoid }: Workload, models: readonly string[], lose: Lose): NodeTerm[] | undefined {
  let all: Term[] | undefined;
  const demand = (what: string, terms: Term[] | undefined): void => {
    const fits = terms && (!all || all.length * terms.length <= LIMITS.rules) && writeNodeTerms(terms);
    if (fits) all = all ? both(all, terms) : terms;
    else lose(`${what} with a test that it lacks`);
  };
  if (require) demand("require", toTerms(require));
  if (avoid) demand("avoid", negate(toTerms(avoid)));
  if (models.length > 0) demand("gpu.models", [[oneOf(GPU_MODEL, models.map(labelValue))]]);
  const written = all && writeNodeTerms(all);
  // The list may not be empty, and an empty term matches no node.
  return written?.length === 0 ? [{}] : written;
}

export function writeNodeAffinity(workload: Workload, models: readonly string[], lose: Lose): object {
  const nodeSelectorTerms = writeRequired(workload, models, lose);
  const preferred = (workload.prefer ?? []).flatMap(({ where, weight = 1 }) => {
    const terms = writeNodeTerms(toTerms(where));
    const isHeld = terms && terms.length <= 1 && Number.isInteger(weight) && weight >= 1 && weight <= 100;
    if (isHeld) return { weight, preference: terms[0] ?? {} };
    lose("prefer with alternatives, a test that it lacks or a weight other than 1 to 100");
    return [];
  });
  return compact({ [REQUIRED]: nodeSelectorTerms && { nodeSelectorTerms }, [PREFERRED]: preferred });
}
