import { hasStorage } from "../pod-schema.js";
import { unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const VOLUMES = unchecked("volumes", "volumes (their zones, nodes and attachment limits) are not evaluated");

export const volumes: Feature = {
  kinds: [],
  start: (cluster) => ({
    workload(_, { id, template, podSet, mayBePlaced }) {
      const hasClaims = hasStorage(template.spec.volumes) || Boolean(podSet?.claimTemplates?.length);
      if (mayBePlaced && hasClaims) cluster.warnings.add(VOLUMES, id);
    },
  }),
};
