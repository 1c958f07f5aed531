// Reads Kubernetes' requirements as our selectors. A selector here is a list of terms, of which any one must match.
import { compareText, own, put } from "../../model/dictionary.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { asCondition, compileSelector, matches, termsOf } from "../../model/selector.js";
import type { Condition, Preference, Selector, SelectorTerm } from "../../model/types.js";
import { nodeKey, podKey, unprefixed } from "./labels.js";
import {
  type LabelSelector,
  type NodeTerm,
  type PodSpec,
  PREFERRED,
  REQUIRED,
  type Requirement,
} from "./pod-schema.js";

/** Requirements that must all hold, under the model's keys. One key may be tested several times. */
export type Term = readonly Requirement[];

export function oneOf(key: string, values: string[]): Requirement {
  return { key, operator: "In", values };
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  return [...Object.entries(matchLabels).map(([key, value]) => oneOf(key, [value])), ...matchExpressions];
}

export function rekey(term: Term, rename: (key: string) => string): Term {
  return term.map((requirement) => ({ ...requirement, key: rename(requirement.key) }));
}

/** Returns terms that match what both lists match. */
export function both(a: readonly Term[], b: readonly Term[]): Term[] {
  checkLimit(a.length * b.length, LIMITS.rules, "combinations of selector terms");
  return a.flatMap((left) => b.map((right) => [...left, ...right]));
}

/** Returns undefined where nothing can pass. */
function narrow(condition: Condition, { operator, values = [] }: Requirement): Condition | undefined {
  if (operator === "In") {
    const allowed = new Set<unknown>(values);
    return { ...condition, in: condition.in?.filter((value) => allowed.has(value)) ?? values };
  }
  if (operator === "NotIn") return { ...condition, not: [...new Set([...(condition.not ?? []), ...values])] };
  if (operator === "Exists" || operator === "DoesNotExist") {
    const exists = operator === "Exists";
    return condition.exists === !exists ? undefined : { ...condition, exists };
  }
  if (!/^[+-]?\d{1,19}$/.test(values[0])) return undefined;
  const bound = Number(values[0]);
  if (operator === "Gt") return { ...condition, gt: Math.max(bound, Number(condition.gt ?? bound)) };
  return { ...condition, lt: Math.min(bound, Number(condition.lt ?? bound)) };
}

function toTerm(term: Term): SelectorTerm | undefined {
  const conditions = new Map<string, Condition>();
  for (const requirement of term) {
    const condition = narrow(conditions.get(requirement.key) ?? {}, requirement);
    if (!condition || condition.in?.length === 0) return undefined;
    conditions.set(requirement.key, condition);
  }
  const result: Record<string, SelectorTerm[string]> = {};
  for (const [key, condition] of [...conditions].sort(([a], [b]) => compareText(a, b))) {
    const values = Object.keys(condition).length === 1 ? condition.in : undefined;
    put(result, key, values?.length === 1 ? values[0] : (values ?? condition));
  }
  return result;
}

/** Returns the selector in its shortest spelling. */
export function toSelector(terms: readonly Term[]): Selector {
  const possible = terms.map(toTerm).filter((term) => term !== undefined);
  return possible.length === 1 ? possible[0] : possible;
}

/** Returns a selector that also demands `term`. On a key that both name, only the values that both list remain. */
export function narrowed(selector: Selector | undefined, term: SelectorTerm): Selector {
  const terms = termsOf(selector ?? {}).flatMap((before) => {
    const after: Record<string, SelectorTerm[string]> = { ...term, ...before };
    for (const key of Object.keys(term).filter((key) => Object.hasOwn(before, key))) {
      const [a, b] = [asCondition(before[key]), asCondition(term[key])];
      const values = a.in && b.in && a.in.filter((value) => b.in?.includes(value));
      if (a.exists === !(b.exists ?? true)) return [];
      put(after, key, { ...a, ...b, ...(values && { in: values }) });
    }
    return Object.values(after).some((value) => asCondition(value).in?.length === 0) ? [] : [after];
  });
  return terms.length === 1 ? terms[0] : terms;
}

/** Compiles a label selector, for labels that still have Kubernetes' keys. */
export function labelMatcher(selector: LabelSelector): (labels: Readonly<Record<string, string>>) => boolean {
  const matcher = compileSelector(toSelector([rekey(requirementsOf(selector), podKey)]));
  return (labels) => matches(matcher, (key) => own(labels, unprefixed(key)));
}

/** An empty term matches no node. */
export function nodeTerms({ matchExpressions = [], matchFields = [] }: NodeTerm): Term[] {
  const term = [...rekey(matchExpressions, nodeKey), ...rekey(matchFields, () => "node")];
  return term.length === 0 ? [] : [term];
}

export function readRequire({ nodeSelector, affinity, nodeName }: PodSpec): Selector | undefined {
  const always = [...rekey(requirementsOf({ matchLabels: nodeSelector }), nodeKey)];
  if (nodeName !== undefined) always.push(oneOf("node", [nodeName]));
  const required = affinity?.nodeAffinity?.[REQUIRED];
  if (required) return toSelector(both([always], required.nodeSelectorTerms.flatMap(nodeTerms)));
  return always.length === 0 ? undefined : toSelector([always]);
}

export function readPreferences({ affinity }: PodSpec): Preference[] {
  const preferred = affinity?.nodeAffinity?.[PREFERRED] ?? [];
  return preferred.map(({ preference, weight }) => ({ where: toSelector(nodeTerms(preference)), weight }));
}
