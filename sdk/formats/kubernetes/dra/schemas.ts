// The objects of dynamic resource allocation, as `resource.k8s.io/v1` and its betas spell them.
import * as v from "valibot";
import { quantityProblem } from "../../../model/quantity.js";
import { choice, dictionary, list, name, numberOrText, text } from "../../../model/schema-parts.js";
import type { ApiKind } from "../api-kind.js";
import { anything, flag, integer, metadata, scalar, someFields, spelledFields } from "../schema-parts.js";

const optional = v.optional;
const group = "resource.k8s.io";

export const SLICES: ApiKind = { group, kind: "ResourceSlice", resource: "resourceslices", isClusterScoped: true };
export const CLASSES: ApiKind = { group, kind: "DeviceClass", resource: "deviceclasses", isClusterScoped: true };
export const CLAIMS: ApiKind = { group, kind: "ResourceClaim", resource: "resourceclaims" };
export const TEMPLATES: ApiKind = { group, kind: "ResourceClaimTemplate", resource: "resourceclaimtemplates" };

const attribute = someFields({
  string: optional(scalar),
  int: optional(integer()),
  bool: optional(flag),
  version: optional(scalar),
});
const capacity = someFields({ value: numberOrText((value) => quantityProblem(value, "memory")) });
const deviceEntries = {
  attributes: optional(dictionary(attribute)),
  capacity: optional(dictionary(capacity)),
  nodeName: optional(scalar),
  taints: optional(list(someFields({ effect: optional(text) }))),
  consumesCounters: optional(list(anything)),
  allowMultipleAllocations: optional(flag),
};

export const sliceSchema = someFields({
  metadata,
  spec: someFields({
    driver: name,
    pool: someFields({ name: scalar, generation: optional(integer()) }),
    nodeName: optional(scalar),
    devices: optional(list(someFields({ name: scalar, ...deviceEntries, basic: optional(someFields(deviceEntries)) }))),
  }),
});

const selectors = optional(list(someFields({ cel: someFields({ expression: scalar }) })));

export const classSchema = someFields({
  metadata,
  spec: optional(someFields({ selectors, extendedResourceName: optional(text) })),
});

const requestEntries = {
  deviceClassName: optional(scalar),
  selectors,
  allocationMode: optional(choice(["ExactCount", "All"])),
  count: optional(integer(1)),
  adminAccess: optional(flag),
  tolerations: optional(list(anything)),
  capacity: optional(anything),
};
const request = spelledFields(requestEntries);

const claimSpec = someFields({
  devices: optional(
    spelledFields({
      requests: optional(
        list(
          spelledFields({
            name: scalar,
            ...requestEntries,
            exactly: optional(request),
            firstAvailable: optional(list(request)),
          }),
        ),
      ),
      constraints: optional(list(someFields({ requests: optional(list(scalar)), matchAttribute: optional(text) }))),
    }),
  ),
});

const results = list(someFields({ driver: name, pool: scalar, device: scalar, adminAccess: optional(flag) }));
const allocation = someFields({ devices: optional(someFields({ results: optional(results) })) });

export const claimSchema = someFields({
  metadata,
  spec: optional(claimSpec),
  status: optional(someFields({ allocation: optional(allocation) })),
});
export const templateSchema = someFields({ metadata, spec: someFields({ spec: optional(claimSpec) }) });

export type Slice = v.InferOutput<typeof sliceSchema>["spec"];
export type DeviceRequest = v.InferOutput<typeof request>;
export type ClaimSpec = v.InferOutput<typeof claimSpec>;
export type Claim = v.InferOutput<typeof claimSchema>;
