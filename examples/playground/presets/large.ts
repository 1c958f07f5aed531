// Generates 100,000 nodes, as text that can be edited like any other fleet.
import { seededRandom } from "../../../sdk/model/hash.js";

const ZONES = ["us-east", "us-west", "europe", "asia"];
const RACKS_PER_ZONE = 625;
const NODES_PER_RACK = 40;

const HARDWARE = [
  "resources: { cpu: 64, memory: 256Gi }",
  "resources: { cpu: 128, memory: 512Gi }",
  "resources: { cpu: 48, memory: 192Gi }, gpus: [{ model: L4, count: 4 }]",
  "resources: { cpu: 32, memory: 256Gi }",
  "resources: { cpu: 96, memory: 1Ti }, gpus: [{ model: H100, count: 8 }]",
];

export function largeFleet(): string {
  const random = seededRandom(1);
  const racks = ZONES.flatMap((zone, zoneIndex) =>
    Array.from({ length: RACKS_PER_ZONE }, (_, index) => {
      const rack = `r${zoneIndex * RACKS_PER_ZONE + index}`;
      const hardware = HARDWARE[Math.floor(random() * HARDWARE.length)];
      return `  - { id: ${rack}, count: ${NODES_PER_RACK}, labels: { zone: ${zone}, rack: ${rack} }, ${hardware} }`;
    }),
  );
  return `# One line for each rack.\nnodes:\n${racks.join("\n")}\n`;
}

export const LARGE_WORKLOADS = `workloads:
  - id: training
    replicas: 12000
    resources: { cpu: 64, memory: 768Gi }
    gpu: { count: 8, models: [H100] }
  - id: inference
    replicas: 12000
    resources: { cpu: 28, memory: 64Gi }
    gpu: { count: 3, share: 0.6, models: [L4] }
    require: { zone: [us-west, europe, asia] }
  - id: search
    replicas: 16000
    resources: { cpu: 40, memory: 128Gi }
    policy: spread
  - id: cache
    replicas: 9000
    resources: { cpu: 8, memory: 200Gi }
    require: { zone: [europe, asia] }
  - id: web
    replicas: 1000
    resources: { cpu: 24, memory: 32Gi }
    spread: [{ topology: zone }]
  - id: warehouse
    resources: { cpu: 60, memory: 1200Gi }
    avoid: { zone: asia }
`;
