// Random nodes. They are few and small, so that full nodes and close calls are common.
import { cordoned, HOSTNAME, object, ZONE } from "./objects.js";

export const ZONES = ["a", "b", "c"];
export const GPU = "nvidia.com/gpu";

function randomNode(random, name, zone) {
  const cpu = random.pick([2, 4, 4, 6, 8, 8]);
  const resources = { cpu, memory: `${cpu * random.pick([1, 2, 4])}Gi`, pods: random.pick([4, 110, 110, 110]) };
  if (random.chance(0.3)) resources[GPU] = random.between(1, 2);
  const labels = { [HOSTNAME]: name, [ZONE]: zone, generation: String(random.between(3, 6)) };
  if (random.chance(0.6)) labels.disk = random.pick(["ssd", "hdd"]);
  const spec = {};
  if (random.chance(0.15)) {
    const effect = random.pick(["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"]);
    spec.taints = [{ key: "dedicated", value: random.pick(["batch", "infra"]), effect }];
  }
  const status = { capacity: resources, allocatable: resources, conditions: [{ type: "Ready", status: "True" }] };
  return object("Node", name, { spec: random.chance(0.05) ? cordoned(spec) : spec, status }, labels);
}

export function randomNodes(random, count = random.between(4, 6)) {
  const zones = ZONES.slice(0, random.between(2, 3));
  return Array.from({ length: count }, (_, index) => randomNode(random, `n${index}`, zones[index % zones.length]));
}
