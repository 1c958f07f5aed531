// Compares the leaves that a gang uses with brute force, and times a large gang on a large network.
import { createFleet, type Workload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { fewestSwitches, network, switchesOf } from "../test/support/network.js";
import { times } from "./support/fleets.js";
import { medians, round, verdict } from "./support/measure.js";

const CASES = 2000;
const gangOf = (replicas: number, topology: string | string[]): Workload => ({
  id: "train",
  replicas,
  gpu: { count: 8 },
  gang: { topology },
});

const random = seededRandom(1);
const upTo = (most: number): number => 1 + Math.floor(random() * most);
let misses = 0;
for (let trial = 0; trial < CASES; trial++) {
  const spines = times(upTo(3), () => times(upTo(4), () => upTo(8)));
  const [replicas, isOpen] = [upTo(24), trial % 2 === 0];
  const gang = gangOf(replicas, isOpen ? ["leaf", "spine", "none"] : ["leaf", "spine"]);
  const { placements } = createFleet({ nodes: network(spines) }).plan(gang);
  const used = switchesOf(placements.map(({ node }) => node));
  if (`${used}` !== `${fewestSwitches(spines, replicas, isOpen ? Infinity : 1)}`) misses++;
}
verdict(`gangs on more spines or leaves than brute force needs, of ${CASES}`, misses, "at most", 0, "");

const fleet = createFleet({ nodes: network(times(20, () => times(32, () => 1 + upTo(30)))) });
const ms = medians({
  levels: () => fleet.plan(gangOf(64, ["leaf", "spine"])),
  spine: () => fleet.plan(gangOf(64, "spine")),
});
console.log(
  `A gang of 64 on ${fleet.nodes().length} nodes: ${round(ms.levels)} ms in the fewest leaves, ${round(ms.spine)} ms anywhere in a spine`,
);
