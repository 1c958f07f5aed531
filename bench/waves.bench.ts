// Compares a rolling drain's waves with the fewest that brute force finds, and times drains under thousands of budgets.
import { createFleet, type FleetDocument } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { fewestWaves, type SmallCase } from "./support/fewest-waves.js";
import { picker, times } from "./support/fleets.js";
import { medianOnFresh, round, verdict } from "./support/measure.js";

const CASES = 300;

/** It has 4 to 6 nodes, from a third full to nearly full, and up to three workloads of which some have budgets. */
function smallCase(seed: number): SmallCase {
  const random = seededRandom(seed);
  const pick = picker(random);
  const choices = pick([[4], [6], [4, 6], [2, 4, 6]]);
  const sizes = times(pick([4, 5, 6]), () => pick(choices));
  const workloads = times(pick([1, 2, 3]), () => ({
    cpu: pick([1, 1, 2, 3]),
    allowed: pick([1, 2, 3, undefined, undefined]),
  }));
  const load = pick([0.35, 0.5, 0.65, 0.8]);
  const counts = sizes.map((size) => {
    const onNode = workloads.map(() => 0);
    for (let [tries, used] = [0, 0]; tries < size; tries++) {
      const index = Math.floor(random() * workloads.length);
      if (used + workloads[index].cpu > size * load + random()) continue;
      onNode[index]++;
      used += workloads[index].cpu;
    }
    return onNode;
  });
  return { sizes, workloads, counts, maxUnavailable: pick([2, 3, 6]) };
}

function documentOf({ sizes, workloads, counts }: SmallCase): FleetDocument {
  const running = workloads.map(({ cpu }, index) => {
    const at = counts.flatMap((onNode, node) => times(onNode[index], () => ({ node: `n${node}` })));
    return { id: `w${index}`, resources: { cpu }, replicas: at.length, at };
  });
  const budgets = workloads.flatMap(({ allowed }, index) =>
    allowed === undefined ? [] : [{ name: `w${index}`, workloads: { workload: `w${index}` }, maxUnavailable: allowed }],
  );
  return { nodes: sizes.map((cpu, node) => ({ id: `n${node}`, resources: { cpu } })), running, budgets };
}

function compareWithBruteForce(): void {
  const extras = new Map<number, number>();
  let wronglyBlocked = 0;
  for (let seed = 1; seed <= CASES; seed++) {
    const small = smallCase(seed);
    const { waves, blocked } = createFleet(documentOf(small)).rollingDrain(
      {},
      { maxUnavailable: small.maxUnavailable },
    );
    const fewest = fewestWaves(small, blocked.length > 0 ? Infinity : waves.length);
    if (fewest === Infinity) continue;
    if (blocked.length > 0) wronglyBlocked++;
    else extras.set(waves.length - fewest, (extras.get(waves.length - fewest) ?? 0) + 1);
  }
  console.table(
    [...extras].sort(([a], [b]) => a - b).map(([extra, cases]) => ({ "waves over the fewest": extra, cases })),
  );
  verdict("waves over brute force, at worst", Math.max(...extras.keys()), "at most", 1, "");
  console.log(`In ${wronglyBlocked} more cases, a node is blocked that some other sequence of moves would free.`);
}

/** Each node runs ten replicas. Each workload has five, and a budget of its own. */
function budgetedFleet(nodes: number): FleetDocument {
  const running = times(2 * nodes, (index) => ({
    id: `app-${index}`,
    replicas: 5,
    labels: { app: `app-${index}`, team: `team-${index % 40}` },
    resources: { cpu: 1 + (index % 3) },
    at: times(5, (replica) => ({ node: `n-${(index + 7 * replica) % nodes}` })),
  }));
  const budgets = running.map(({ id, labels }) => ({ name: id, workloads: labels, maxUnavailable: 1 }));
  const listed = times(nodes, (index) => ({ id: `n-${index}`, resources: { cpu: 48 }, labels: { zone: index % 3 } }));
  return { nodes: listed, running, budgets };
}

function timeAtScale(): void {
  const [small, large] = [500, 5000].map((nodes) => {
    const document = budgetedFleet(nodes);
    const fresh = (): ReturnType<typeof createFleet> => createFleet(document);
    const unbudgeted = (): ReturnType<typeof createFleet> => createFleet({ ...document, budgets: [] });
    return {
      nodes,
      budgets: document.budgets?.length,
      "drain, no budgets": round(medianOnFresh(unbudgeted, (fleet) => fleet.drain({ zone: 0 }))),
      drain: round(medianOnFresh(fresh, (fleet) => fleet.drain({ zone: 0 }))),
      "waves of a tenth": round(
        medianOnFresh(fresh, (fleet) => fleet.rollingDrain({}, { maxUnavailable: nodes / 10 }), 1),
      ),
      "waves of one": round(medianOnFresh(fresh, (fleet) => fleet.rollingDrain({}), 1)),
    };
  });
  console.log("Times are in milliseconds.");
  console.table([small, large]);
  verdict("draining a zone with ten times the nodes and budgets", large.drain / small.drain, "at most", 15);
}

compareWithBruteForce();
timeAtScale();
