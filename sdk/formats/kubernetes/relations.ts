// Reads pod affinity, anti-affinity and topology spread as `with`, `apart` and `spread`.
import { own } from "../../model/dictionary.js";
import { compileSelector, matches } from "../../model/selector.js";
import type { Relation, Spread, Workload } from "../../model/types.js";
import { REVISION } from "../../model/well-known-labels.js";
import type { Cluster } from "./cluster.js";
import {
  NAMESPACE,
  NAMESPACE_LABEL,
  NAMESPACE_NAME,
  nodeKey,
  PER_POD_LABELS,
  podKey,
  REVISION_LABELS,
  TERMINATING,
} from "./labels.js";
import {
  type PodAffinity,
  type PodSpec,
  type PodTerm,
  PREFERRED,
  REQUIRED,
  type Requirement,
  type SpreadConstraint,
} from "./pod-schema.js";
import { both, oneOf, rekey, requirementsOf, type Term, toSelector } from "./selectors.js";
import { unchecked } from "./warnings.js";

const PER_POD_RULE = unchecked(
  "per-pod-labels",
  "rules on a label that a controller sets for each pod, such as its index, are not evaluated",
);
const NO_NAMESPACES = unchecked(
  "namespace-labels",
  "a namespaceSelector sees only the labels of Namespaces that are in the input",
);

/** These are the pods that state a rule. */
export interface Subject {
  id: string;
  namespace: string;
  /** The labels still have Kubernetes' keys. */
  labels: Readonly<Record<string, string>>;
  /** It stands for a controller's pods, and not for one alone. */
  isController: boolean;
}

/** A missing selector matches no pod. */
function podTerms(rule: PodTerm, { id, labels, isController }: Subject, cluster: Cluster): Term[] {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = rule;
  if (!labelSelector) return [];
  const ownKeys = new Set([...matchLabelKeys, ...mismatchLabelKeys]);
  // A template lacks its revision's label, and the server writes that into its pods' selectors. Both mean this
  // revision, and must read alike, or placing the manifest would change the rules of the pods that run.
  const meansItself = (key: string): boolean => isController && REVISION_LABELS.has(key) && ownKeys.has(key);
  const stated = requirementsOf(labelSelector).filter(({ key }) => !meansItself(key));
  if ([...stated.map(({ key }) => key), ...ownKeys].some((key) => PER_POD_LABELS.has(key))) {
    cluster.warnings.add(PER_POD_RULE, id);
  }
  const ownValues = (keys: readonly string[], operator: "In" | "NotIn"): Term =>
    keys.flatMap((key): Requirement[] => {
      if (meansItself(key)) return [{ key: REVISION, operator, values: [id] }];
      const value = own(labels, key);
      return value === undefined ? [] : [{ key: podKey(key), operator, values: [value] }];
    });
  return [[...rekey(stated, podKey), ...ownValues(matchLabelKeys, "In"), ...ownValues(mismatchLabelKeys, "NotIn")]];
}

function namespaceTerms({ namespaces = [], namespaceSelector }: PodTerm, subject: Subject, cluster: Cluster): Term[] {
  if (!namespaceSelector) return [[oneOf(NAMESPACE, namespaces.length > 0 ? namespaces : [subject.namespace])]];
  const stated = requirementsOf(namespaceSelector);
  const carried = rekey(stated, (key) => (key === NAMESPACE_NAME ? NAMESPACE : NAMESPACE_LABEL + key));
  if (carried.every(({ key }) => key === NAMESPACE)) return [[oneOf(NAMESPACE, namespaces)], carried];

  // Namespaces in this file are judged here. The pods of another file carry what it knew of theirs.
  const known = [...cluster.namespaces.keys()];
  if (known.length === 0) cluster.warnings.add(NO_NAMESPACES, subject.id);
  const matcher = compileSelector(toSelector([carried]));
  const chosen = known.filter((name) => matches(matcher, (key) => own(cluster.namespaceLabels(name), key)));
  const elsewhere: Term = known.length === 0 ? [] : [{ key: NAMESPACE, operator: "NotIn", values: known }];
  return [[oneOf(NAMESPACE, [...new Set([...namespaces, ...chosen])])], [...carried, ...elsewhere]];
}

function readAffinity(affinity: PodAffinity, jointly: boolean, subject: Subject, cluster: Cluster): Relation[] {
  const termsOf = (rule: PodTerm): Term[] =>
    both(podTerms(rule, subject, cluster), namespaceTerms(rule, subject, cluster));
  const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = affinity;
  const joint = jointly ? toSelector(required.map(termsOf).reduce(both, [[]])) : undefined;
  return [
    ...required.map((rule) => ({ workloads: joint ?? toSelector(termsOf(rule)), topology: nodeKey(rule.topologyKey) })),
    ...preferred.map(({ podAffinityTerm: rule }) => ({
      workloads: toSelector(termsOf(rule)),
      topology: nodeKey(rule.topologyKey),
      hard: false,
    })),
  ];
}

function readSpread(constraint: SpreadConstraint, subject: Subject, cluster: Cluster): Spread {
  const { topologyKey, whenUnsatisfiable, labelSelector, matchLabelKeys, ...same } = constraint;
  // Unlike affinity, spread counts no pod for an empty selector, and never a terminating one.
  const pods = podTerms({ topologyKey, labelSelector, matchLabelKeys }, subject, cluster).filter(
    (term) => term.length > 0,
  );
  const scope: Term = [oneOf(NAMESPACE, [subject.namespace]), { key: TERMINATING, operator: "DoesNotExist" }];
  return {
    topology: nodeKey(topologyKey),
    workloads: toSelector(both(pods, [scope])),
    ...same,
    ...(whenUnsatisfiable === "ScheduleAnyway" && { hard: false }),
  };
}

export function readRelations(
  { affinity = {}, topologySpreadConstraints = [] }: PodSpec,
  subject: Subject,
  cluster: Cluster,
): Pick<Workload, "with" | "apart" | "spread"> {
  const { podAffinity, podAntiAffinity } = affinity;
  return {
    // Only a pod that matches every required affinity term counts for any; anti-affinity terms act one by one.
    with: podAffinity && readAffinity(podAffinity, true, subject, cluster),
    apart: podAntiAffinity && readAffinity(podAntiAffinity, false, subject, cluster),
    spread: topologySpreadConstraints.map((constraint) => readSpread(constraint, subject, cluster)),
  };
}
