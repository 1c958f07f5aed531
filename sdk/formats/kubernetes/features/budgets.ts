import * as v from "valibot";
import { groupBy } from "../../group-by.js";
import type { ApiKind } from "../api-kind.js";
import { labelSelector } from "../pod-schema.js";
import { metadata, someFields } from "../schema-parts.js";
import { labelMatcher } from "../selectors.js";
import { unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const BUDGETS: ApiKind = { group: "policy", kind: "PodDisruptionBudget", resource: "poddisruptionbudgets" };

const NOT_EVALUATED = unchecked("disruption-budgets", "disruption budgets (PodDisruptionBudget) are not evaluated");

const schema = someFields({ metadata, spec: v.optional(someFields({ selector: v.optional(labelSelector) })) });

export const budgets: Feature = {
  kinds: [BUDGETS],
  start(cluster) {
    const selecting = cluster
      .read(BUDGETS, schema)
      .flatMap(({ reference, spec }) => (spec?.selector ? { ...reference, selects: labelMatcher(spec.selector) } : []));
    const byNamespace = groupBy(selecting, ({ namespace }) => namespace);
    return {
      workload(_, { id, namespace, labels }) {
        if (!cluster.disruptsRunning) return;
        if (byNamespace.get(namespace)?.some(({ selects }) => selects(labels))) cluster.warnings.add(NOT_EVALUATED, id);
      },
    };
  },
};
