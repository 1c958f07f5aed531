// The Prometheus operator's objects have no pod template. It builds a StatefulSet from fields of their spec.
import * as v from "valibot";
import { isDictionary } from "../../../model/dictionary.js";
import { list } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { PODS } from "../api-kind.js";
import { type Container, podSpecSchema, resources } from "../pod-schema.js";
import { anything, flag, metadata, scalar, someFields } from "../schema-parts.js";
import { type Controller, count, dig, type Manifest, type PodSet } from "./controller.js";

const optional = v.optional;

type Resources = Container["resources"];

const RELOADER = "config-reloader";
const DEFAULT_RELOADER: Resources = { requests: { cpu: "10m", memory: "50Mi" } };
const ALERTMANAGER_MEMORY = "200Mi";
/** With `hostNetwork`, these are ports of the node. */
const WEB_PORTS: Record<string, number> = { prometheus: 9090, alertmanager: 9093 };

/** The operator copies these fields into the pod's spec as they are. */
const COPIED = [
  "affinity",
  "hostNetwork",
  "initContainers",
  "nodeSelector",
  "priorityClassName",
  "schedulerName",
  "tolerations",
];

const containers = list(someFields({ name: scalar, resources, ports: optional(anything) }));
const schema = someFields({
  spec: optional(
    someFields({
      replicas: count,
      listenLocal: optional(flag),
      shards: count,
      resources,
      podMetadata: optional(metadata),
      containers: optional(containers),
      thanos: optional(someFields({ resources })),
      storage: optional(
        someFields({
          emptyDir: optional(anything),
          ephemeral: optional(anything),
          volumeClaimTemplate: optional(anything),
        }),
      ),
      volumes: optional(list(anything)),
      topologySpreadConstraints: optional(list(anything)),
    }),
  ),
});

/** The reloader's size is a flag of the operator, which only its running pods show. */
function reloaderResources(app: string, { reference, cluster }: Manifest): Resources {
  const running = cluster.find(PODS, { namespace: reference.namespace, name: `${app}-${reference.name}-0` });
  const seen = v.safeParse(containers, dig(running?.body, "spec", "containers"));
  return seen.success ? seen.output.find(({ name }) => name === RELOADER)?.resources : DEFAULT_RELOADER;
}

/** With `additionalLabelSelectors`, the operator makes a constraint select the object's own pods. */
function spreadConstraint(constraint: unknown, ownLabels: Record<string, string>): unknown {
  if (!isDictionary(constraint) || !constraint.additionalLabelSelectors) return constraint;
  const { additionalLabelSelectors: _, ...plain } = constraint;
  const selector = isDictionary(plain.labelSelector) ? plain.labelSelector : {};
  return {
    ...plain,
    labelSelector: { ...selector, matchLabels: { ...(selector.matchLabels as object), ...ownLabels } },
  };
}

function podSets(app: string, manifest: Manifest): PodSet[] {
  const { body, reference } = manifest;
  const { spec = {} } = parse(schema, body);
  const labels = {
    [app]: reference.name,
    "app.kubernetes.io/name": app,
    "app.kubernetes.io/instance": reference.name,
    "app.kubernetes.io/managed-by": "prometheus-operator",
    ...(app === "prometheus" && { "operator.prometheus.io/name": reference.name }),
  };
  const { requests, limits } = spec.resources ?? {};
  const main = { requests: app === "alertmanager" ? { memory: ALERTMANAGER_MEMORY, ...requests } : requests, limits };
  const byName = new Map<string, { resources?: Resources; ports?: unknown }>([
    [app, { resources: main, ports: spec.listenLocal ? undefined : [{ containerPort: WEB_PORTS[app] }] }],
    [RELOADER, { resources: reloaderResources(app, manifest) }],
    ["thanos-sidecar", { resources: spec.thanos?.resources }],
  ]);
  // A listed container is merged into the generated one of its name.
  for (const { name, resources: patch, ports } of spec.containers ?? []) {
    const base = byName.get(name)?.resources;
    const merged = {
      requests: { ...base?.requests, ...patch?.requests },
      limits: { ...base?.limits, ...patch?.limits },
    };
    byName.set(name, { resources: merged, ports: ports ?? byName.get(name)?.ports });
  }
  // Of several kinds of storage, the operator takes the first in this order.
  const { emptyDir, ephemeral, volumeClaimTemplate } = spec.storage ?? {};
  const claim = emptyDir || ephemeral ? undefined : volumeClaimTemplate;
  const podSpec = {
    ...Object.fromEntries(COPIED.map((key) => [key, dig(body, "spec", key)])),
    containers: [...byName.values()],
    volumes: [...(spec.volumes ?? []), ...(ephemeral && !emptyDir ? [{ ephemeral }] : [])],
    topologySpreadConstraints: spec.topologySpreadConstraints?.map((one) => spreadConstraint(one, labels)),
  };
  return [
    {
      replicas: (spec.replicas ?? 1) * (spec.shards || 1),
      template: { metadata: spec.podMetadata, spec: parse(podSpecSchema, podSpec, ["spec"]) },
      labels,
      claimTemplates: claim === undefined ? undefined : [claim],
      // Each shard is a StatefulSet of its own, with its own ordinals.
      claimOwner: (spec.shards || 1) === 1 ? { name: `${app}-${reference.name}`, firstOrdinal: 0 } : undefined,
    },
  ];
}

function monitor(kind: string, resource: string): Controller {
  const app = kind.toLowerCase();
  const statefulSetName = new RegExp(`^${app}-(.+?)(?:-shard-\\d+)?$`);
  const controller: Controller = {
    group: "monitoring.coreos.com",
    kind,
    resource,
    podSets: (manifest) => podSets(app, manifest),
    ownerKinds: ["StatefulSet"],
    identify({ namespace, name: owner }, labels, cluster) {
      const name = statefulSetName.exec(owner)?.[1];
      if (name === undefined) return undefined;
      return labels[app] === name || cluster.find(controller, { namespace, name }) ? { name } : undefined;
    },
  };
  return controller;
}

export const MONITORING: readonly Controller[] = [
  monitor("Prometheus", "prometheuses"),
  monitor("Alertmanager", "alertmanagers"),
];
