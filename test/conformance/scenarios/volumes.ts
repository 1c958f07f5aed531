// Volumes that tie pods to a zone or a node, claims that are yet to be bound, and attach limits.
import { ZONES } from "../generators/nodes.js";
import { claim, DRIVER, HOSTNAME, nameOf, object, podSpecOf, volumeFor, ZONE } from "../generators/objects.js";
import { randomCluster, randomWorkload, revised, someNodes } from "../generators/workloads.js";
import { drain } from "../questions/drain.js";
import { firstRelease, release } from "../questions/release.js";

function clusterWithStorage(random) {
  const cluster = randomCluster(random);
  const allowed = [{ matchLabelExpressions: [{ key: ZONE, values: random.some(ZONES, random.between(1, 2)) }] }];
  const allowedTopologies = random.chance(0.6) ? allowed : undefined;
  cluster.base.push(
    object("StorageClass", "disk", {
      provisioner: DRIVER,
      volumeBindingMode: "WaitForFirstConsumer",
      allowedTopologies,
    }),
  );
  const hasLimits = random.chance(0.6);
  for (const name of cluster.nodes.map(nameOf)) {
    const allocatable = hasLimits ? { count: random.between(1, 2) } : undefined;
    cluster.base.push(
      object("CSINode", name, {
        spec: { drivers: [{ name: DRIVER, nodeID: name, topologyKeys: [ZONE], allocatable }] },
      }),
    );
  }
  return cluster;
}

/** Adds a claim that is bound to a volume in the zone of some node, or on that node alone. */
export function addBoundClaim(random, cluster, name, accessMode) {
  const bound = claim(name, "disk", accessMode);
  const key = random.pick([ZONE, ZONE, ZONE, HOSTNAME]);
  const volume = volumeFor(bound, key, random.pick(cluster.nodes).metadata.labels[key]);
  bound.spec.volumeName = nameOf(volume);
  cluster.base.push(volume, bound);
}

export function statefulSetWithClaims(random, app, names, odds?) {
  const set = randomWorkload(random, app, { kinds: ["StatefulSet"], odds });
  set.spec.volumeClaimTemplates = names.map((name) => claim(name, "disk"));
  return set;
}

function deploymentWithClaim(random, app, claimName) {
  const deployment = randomWorkload(random, app, { kinds: ["Deployment"] });
  deployment.spec.replicas = random.pick([1, 1, 2]);
  podSpecOf(deployment).volumes = [{ name: "data", persistentVolumeClaim: { claimName } }];
  return deployment;
}

export function boundVolumes(random) {
  const cluster = clusterWithStorage(random);
  const store = statefulSetWithClaims(random, "store", ["data"]);
  // A claim outlives its pod, so there may be one more than there are replicas.
  for (let ordinal = 0; ordinal <= store.spec.replicas; ordinal++)
    addBoundClaim(random, cluster, `data-store-${ordinal}`);
  addBoundClaim(random, cluster, "uploads", random.pick(["ReadWriteMany", "ReadWriteOncePod"]));
  const files = deploymentWithClaim(random, "files", "uploads");
  cluster.running.unshift(store, files);
  const grown = { ...store, spec: { ...store.spec, replicas: store.spec.replicas + 1 } };
  const questions = [
    drain(someNodes(random, cluster)),
    release([random.pick([grown, revised(random, store), revised(random, files)])]),
  ];
  return { cluster, question: random.pick(questions) };
}

export function unboundVolumes(random) {
  const cluster = clusterWithStorage(random);
  const manifests = random.chance(0.7)
    ? [statefulSetWithClaims(random, "store", random.pick([["data"], ["data"], ["data", "logs"]]))]
    : [
        claim("uploads", "disk", random.pick(["ReadWriteMany", "ReadWriteOncePod"])),
        deploymentWithClaim(random, "files", "uploads"),
      ];
  return { cluster, question: firstRelease(random, manifests) };
}
