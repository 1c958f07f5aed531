import { unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const RESOURCE_CLAIMS = unchecked("resource-claims", "resource claims are not evaluated");

export const devices: Feature = {
  kinds: [],
  start: (cluster) => ({
    workload(_, { id, template, mayBePlaced }) {
      if (mayBePlaced && template.spec.resourceClaims?.length) cluster.warnings.add(RESOURCE_CLAIMS, id);
    },
  }),
};
