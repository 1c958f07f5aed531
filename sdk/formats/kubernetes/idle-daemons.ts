// A DaemonSet of a dump may have no pod, as one for GPU nodes has while there is none. A new node still pays for it.
import type { Workload } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import type { Source } from "../source.js";
import type { Cluster } from "./cluster.js";
import { CONTROLLERS } from "./controllers/index.js";
import { objectsOfKind } from "./objects.js";
import { describe, referenceTo } from "./references.js";
import { metadata, someFields } from "./schema-parts.js";
import { readTemplate, toWorkload } from "./template.js";

const headSchema = someFields({ metadata });

export function readIdleDaemons(source: Source, running: readonly Workload[], cluster: Cluster): Workload[] {
  const runs = new Set(running.filter(({ daemon }) => daemon).map(({ id }) => id));
  return CONTROLLERS.filter(({ kind }) => kind === "DaemonSet").flatMap((type) =>
    objectsOfKind(source, type).flatMap((object) => {
      const id = describe(object);
      if (runs.has(id)) return [];
      const read = (): Workload => {
        const { metadata } = parse(headSchema, object.body);
        const reference = referenceTo(object.kind, metadata);
        const [{ template }] = type.podSets({ body: object.body, reference, metadata, annotations: {}, cluster });
        const origin = {
          id,
          namespace: reference.namespace,
          labels: template.metadata?.labels ?? {},
          isController: true,
          template: readTemplate(template.spec, { isDaemon: true }, cluster),
          pods: [],
          mayBePlaced: false,
        };
        return toWorkload(origin, { replicas: "all", daemon: true }, cluster);
      };
      return cluster.attempt(object, read) ?? [];
    }),
  );
}
