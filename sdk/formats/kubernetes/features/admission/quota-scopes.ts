// A quota's scopes say which pods of its namespace it counts.
import { type PodSpec, PREFERRED, REQUIRED, type Requirement } from "../../pod-schema.js";
import { amountsOf, containersOf } from "../../requests.js";
import { labelMatcher } from "../../selectors.js";

export interface Scope extends Omit<Requirement, "key"> {
  scopeName: string;
}

function isBestEffort(spec: PodSpec): boolean {
  return [spec, ...containersOf(spec)]
    .flatMap(({ resources }) => [amountsOf(resources?.requests), amountsOf(resources?.limits)])
    .every((amounts) => !amounts.get("cpu") && !amounts.get("memory"));
}

function looksAcrossNamespaces({ affinity }: PodSpec): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [...(rules?.[REQUIRED] ?? []), ...(rules?.[PREFERRED] ?? []).map((one) => one.podAffinityTerm)])
    .some(({ namespaces, namespaceSelector }) => Boolean(namespaces?.length) || namespaceSelector !== undefined);
}

/** The spec must name its class also where that is the default one. */
export function isInScope({ scopeName, operator, values }: Scope, spec: PodSpec): boolean {
  switch (scopeName) {
    case "Terminating":
      return spec.activeDeadlineSeconds !== undefined;
    case "NotTerminating":
      return spec.activeDeadlineSeconds === undefined;
    case "BestEffort":
      return isBestEffort(spec);
    case "NotBestEffort":
      return !isBestEffort(spec);
    case "CrossNamespacePodAffinity":
      return looksAcrossNamespaces(spec);
    case "PriorityClass": {
      const selects = labelMatcher({ matchExpressions: [{ key: "class", operator, values }] });
      return selects(spec.priorityClassName ? { class: spec.priorityClassName } : {});
    }
    default:
      // The other scopes are about volume claims.
      return false;
  }
}
