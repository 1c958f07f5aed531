// Does the part of the kubelets, and of a CSI driver, that the control plane can see.
import { volumeFor, ZONE } from "../generators/objects.js";
import { ignoring, pathOf } from "./api.js";

/** An object may be deleted or changed while a stand-in acts on it. A change brings it back to the stand-in. */
const ignoreRaces = ignoring(404, 409);

/** The Job controller waits 10 s from the end of a failed pod before it replaces it, so pods end in the past. */
const ENDED = { terminated: { exitCode: 143, finishedAt: "2020-01-01T00:00:00Z" } };

async function runPod(api, { metadata, spec, status }) {
  if (!spec.nodeName) return;
  const path = pathOf("Pod", metadata);
  const report = (phase, isReady, more) => {
    const ready = { type: "Ready", status: isReady ? "True" : "False", lastTransitionTime: metadata.creationTimestamp };
    const { resourceVersion } = metadata;
    return api.patch(`${path}/status`, {
      metadata: { resourceVersion },
      status: { phase, conditions: [ready], ...more },
    });
  };
  if (!metadata.deletionTimestamp) {
    if (status.phase === "Pending") await report("Running", true);
  } else if (status.phase !== "Failed") {
    await report("Failed", false, { containerStatuses: spec.containers.map(({ name }) => ({ name, state: ENDED })) });
  } else if (metadata.deletionGracePeriodSeconds > 0) {
    await api.send("DELETE", path, { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
  }
}

/** Makes a zonal disk for a claim, in the zone of the node that the scheduler chose. */
async function provision(api, mirror, claim) {
  const node = mirror.find("Node", claim.metadata.annotations?.["volume.kubernetes.io/selected-node"]);
  if (!node || claim.spec.volumeName) return;
  const { name, namespace, uid } = claim.metadata;
  const volume = volumeFor(claim, ZONE, node.metadata.labels[ZONE]);
  volume.spec.claimRef = { name, namespace, uid };
  await api.send("POST", pathOf("PersistentVolume"), volume);
}

export function startStandIns(api, mirror) {
  mirror.on("Pod", (pod) => runPod(api, pod).catch(ignoreRaces));
  mirror.on("PersistentVolumeClaim", (claim) => provision(api, mirror, claim).catch(ignoreRaces));
}
