// A pod or a node of a dump that is not understood is cut down to the parts that are, so that it still counts.
import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { podSpecSchema } from "./pod-schema.js";
import { metadata, quantities } from "./schema-parts.js";

type Raw = Record<string, unknown>;

function entriesWhere(value: unknown, isSound: (entry: Raw) => boolean): Raw {
  const entries = isDictionary(value) ? Object.entries(value) : [];
  return Object.fromEntries(entries.filter(([key, entry]) => isSound({ [key]: entry })));
}

const soundQuantities = (value: unknown): Raw => entriesWhere(value, (entry) => v.is(quantities, entry));
const soundMetadata = (value: unknown): Raw => entriesWhere(value, (entry) => v.is(metadata, entry));

function soundResources(resources: unknown): Raw {
  const { requests, limits } = isDictionary(resources) ? resources : ({} as Raw);
  return { requests: soundQuantities(requests), limits: soundQuantities(limits) };
}

function soundContainers(containers: unknown): Raw[] {
  return (Array.isArray(containers) ? containers.filter(isDictionary) : []).map((container) => ({
    ...entriesWhere(container, (entry) => v.is(podSpecSchema, { containers: [entry] })),
    resources: soundResources(container.resources),
  }));
}

export function salvagePod(body: Raw): Raw {
  const spec = isDictionary(body.spec) ? body.spec : {};
  return {
    metadata: soundMetadata(body.metadata),
    spec: {
      ...entriesWhere(spec, (entry) => v.is(podSpecSchema, entry)),
      containers: soundContainers(spec.containers),
      initContainers: soundContainers(spec.initContainers),
      resources: soundResources(spec.resources),
    },
  };
}

/** The node keeps its pods and its labels, but takes no more pods. */
export function salvageNode(body: Raw): Raw {
  const { allocatable, capacity } = isDictionary(body.status) ? body.status : ({} as Raw);
  return {
    metadata: soundMetadata(body.metadata),
    spec: { taints: [{ key: "fleetfit/not-understood", effect: "NoSchedule" }] },
    status: { allocatable: soundQuantities(allocatable), capacity: soundQuantities(capacity) },
  };
}
