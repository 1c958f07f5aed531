// Writes `with`, `apart` and `spread` as pod affinity, anti-affinity and topology spread.

import { groupBy } from "../../../model/group-by.js";
import type { Relation, Selector, Workload } from "../../../model/types.js";
import { REVISION } from "../../../model/well-known-labels.js";
import { NAMESPACE, NAMESPACE_LABEL, NAMESPACE_NAME, TERMINATING, unprefixed } from "../labels.js";
import { type LabelSelector, type PodTerm, PREFERRED, REQUIRED, type Requirement } from "../pod-schema.js";
import { rekey, type Term } from "../selectors.js";
import { compact } from "../template.js";
import { clusterNodeKey, isLabelKey, WORKLOAD_LABEL, workloadLabel } from "./names.js";
import type { Lose } from "./output.js";
import { isComparison, isWellSpelt, toTerms } from "./selectors.js";

function isAboutNamespace({ key }: Requirement): boolean {
  return key === NAMESPACE || key.startsWith(NAMESPACE_LABEL);
}

function aboutPods(term: Term): Term {
  return term
    .filter((one) => !isAboutNamespace(one) && one.key !== TERMINATING)
    .map((one) =>
      one.key === "workload" || one.key === REVISION
        ? { ...one, key: WORKLOAD_LABEL, values: one.values?.map(workloadLabel) }
        : { ...one, key: unprefixed(one.key) },
    );
}

function aboutNamespaces(term: Term): Term {
  return rekey(term.filter(isAboutNamespace), (key) =>
    key === NAMESPACE ? NAMESPACE_NAME : key.slice(NAMESPACE_LABEL.length),
  );
}

function isListOfNames(scope: Term): boolean {
  return scope.length === 1 && scope[0].key === NAMESPACE_NAME && scope[0].operator === "In";
}

function labelSelectorOf(term: Term): LabelSelector {
  return compact({ matchExpressions: [...term] });
}

/** Returns terms of which any one matches what the selector does, or undefined if Kubernetes cannot say it. */
function podTermsOf(selector: Selector, topology: string): PodTerm[] | undefined {
  const topologyKey = clusterNodeKey(topology);
  const terms = toTerms(selector).map((term) => ({ pods: aboutPods(term), scope: aboutNamespaces(term) }));
  const tests = terms.flatMap(({ pods, scope }) => [...pods, ...scope]);
  if (!isLabelKey(topologyKey) || tests.some((one) => isComparison(one) || !isWellSpelt(one))) return undefined;
  if (terms.length === 0) return [{ topologyKey }];
  // One term holds both a list of namespaces and a selector of more.
  return [...groupBy(terms, ({ pods }) => JSON.stringify(pods)).values()].flatMap((alike) => {
    const scopes = alike.map(({ scope }) => scope);
    const namespaces = scopes.filter(isListOfNames).flatMap(([{ values = [] }]) => values);
    const term = { labelSelector: labelSelectorOf(alike[0].pods), ...compact({ namespaces }), topologyKey };
    const selectors = scopes.filter((scope) => !isListOfNames(scope));
    return selectors.length === 0
      ? term
      : selectors.map((scope) => ({ ...term, namespaceSelector: labelSelectorOf(scope) }));
  });
}

export function writeAffinity(rule: "with" | "apart", relations: readonly Relation[], lose: Lose): object {
  const [required, preferred]: PodTerm[][] = [[], []];
  for (const { workloads, topology = "node", hard = true } of relations) {
    const terms = podTermsOf(workloads, topology);
    // Keeping apart from either of two is keeping apart from each.
    const isHeld = terms && (terms.length === 1 || (rule === "apart" && hard));
    if (!isHeld) lose(`${rule} with alternatives or a test that it lacks`);
    else for (const term of terms) (hard ? required : preferred).push(term);
  }
  const partners = new Set(required.map((term) => JSON.stringify({ ...term, topologyKey: "" })));
  if (rule === "with" && partners.size > 1) lose("with for several partners, so one pod must now match them all");
  return compact({
    [REQUIRED]: required,
    [PREFERRED]: preferred.map((podAffinityTerm) => ({ weight: 1, podAffinityTerm })),
  });
}

export function writeSpread({ id, spread = [] }: Workload, namespace: string, lose: Lose): object[] {
  const alike = groupBy(spread, ({ topology, hard = true }) => `${hard} ${clusterNodeKey(topology)}`);
  if (alike.size < spread.length) lose("two spreads over one topology");
  return [...alike.values()].flatMap(
    ([{ topology, workloads = { workload: id }, hard = true, maxSkew = 1, minDomains, ...policies }]) => {
      const [term, another] = podTermsOf(workloads, topology) ?? [];
      const { matchExpressions: scope = [] } = term?.namespaceSelector ?? {};
      if (!term || another || scope.length > 0 || term.namespaces?.some((name) => name !== namespace)) {
        lose("spread with alternatives, other namespaces or a test that it lacks");
        return [];
      }
      // An empty selector would count no pod.
      const { matchExpressions = [{ key: WORKLOAD_LABEL, operator: "Exists" }] } = term.labelSelector ?? {};
      if (!hard && minDomains !== undefined) lose("minDomains in a soft spread");
      return compact({
        topologyKey: term.topologyKey,
        maxSkew,
        whenUnsatisfiable: hard ? "DoNotSchedule" : "ScheduleAnyway",
        labelSelector: term.labelSelector && { matchExpressions },
        minDomains: hard ? minDomains : undefined,
        ...policies,
      });
    },
  );
}
