import { expect, test } from "vitest";
import { FleetHandle, FleetTemplate } from "../../../sdk/handle/index.js";
import { createFleet } from "../../../sdk/index.js";
import { anyWorkload, batchOf, checkProperty, fleetDocument, oneOf, upTo } from "../../support/generators.js";

const SETTINGS = { engine: "auto", policy: "binpack" };

function outagesOf(fleet, options = {}) {
  return new FleetTemplate(fleet.toJSON(), {}).forOutages(SETTINGS, { options });
}

/** Places the workloads, and says how many replicas the loss of the first node is proved to displace without harm. */
function absorbed(nodes, workloads) {
  const fleet = createFleet({ nodes });
  expect(fleet.place(workloads).unplaced).toEqual([]);
  const { view, tester } = outagesOf(fleet);
  return tester.absorbs(view.failureDomains("node").slice(0, 1));
}

const inZones = (zones) => [...zones].map((zone, n) => ({ id: `n${n}`, resources: { cpu: 4 }, labels: { zone } }));
const web = (replicas, rules, cpu = 2) => ({ id: "web", replicas, resources: { cpu }, ...rules });
const apart = (topology) => ({ apart: [{ workloads: { workload: "web" }, topology }] });
const zoneSpread = { topology: "zone" };

test.each([
  ["there is a spare node for each replica, and one more", "aaaa", web(2), 2],
  ["there are fewer", "aaa", web(2), undefined],
  ["its own replicas leave it enough nodes", "aaaa", web(2, apart("node")), 1],
  ["they leave it too few", "aaa", web(2, apart("node")), undefined],
  ["they keep it out of whole zones", "abbbbbbb", web(2, apart("zone")), undefined],
  ["every zone has room", "aabb", web(2, { spread: [zoneSpread] }), 1],
  ["one zone has none", "aabbbb", web(2, { spread: [zoneSpread] }, 4), undefined],
  ["a spread lacks domains", "aaabbb", web(2, { spread: [{ ...zoneSpread, minDomains: 3 }] }), undefined],
  ["both of its spreads leave it nodes", "aaaabbbb", web(2, { spread: [zoneSpread, { topology: "node" }] }), 1],
  ["the replica is pinned", "aaaa", web(1, { migrate: "never" }), undefined],
  ["nothing would start the replica again", "aaaa", web(1, { protection: "no-controller" }), undefined],
  ["a volume stays behind", "abbb", web(1, { volumes: [{ topology: "zone" }] }), undefined],
])("what is proved of an outage if %s", (_, zones, workload, displaced) => {
  expect(absorbed(inZones(zones), workload)).toBe(displaced);
});

test("an outage that is proved harmless turns out so when its replicas are placed", () => {
  let proofs = 0;
  const policy = oneOf("binpack", "spread", "random");
  checkProperty(300, fleetDocument(), upTo(6, 1), batchOf(anyWorkload, 6), policy, (document, count, batch, policy) => {
    const fleet = createFleet({ ...document, nodes: document.nodes.map((node) => ({ ...node, count })) });
    fleet.place(batch, { policy });
    const { view, tester } = outagesOf(fleet, { policy, preempt: true });
    for (const domain of ["node", "rack", "zone"].flatMap((label) => view.failureDomains(label))) {
      const proved = tester.absorbs([domain]);
      if (!proved) continue;
      proofs++;
      const { displaced, plan } = tester.test([domain], { withReasons: false });
      expect({ ...plan, displaced }).toMatchObject({ displaced: proved, unplaced: [], provisions: [], evictions: [] });
    }
  });
  expect(proofs).toBeGreaterThan(200);
});

test("a lost node's replacement gets a new id, and the old one is free after the outage", () => {
  const candidateInstanceTypes = [{ instanceType: "small", costPerHour: 1, resources: { cpu: 2 } }];
  const tiers = [{ name: "cloud", scaleOut: "elastic", candidateInstanceTypes }];
  const fleet = createFleet({ pools: [{ name: "live", tiers }] });
  const idsOf = ({ provisions }) => provisions.map(({ node }) => node);
  const nodes = idsOf(fleet.place(web(3))).slice(0, 2);
  const { plan } = new FleetHandle(fleet).update((state) => state.loseDomains([{ name: "", nodes, offerings: [] }]));
  expect(idsOf(plan)).toEqual(["live-cloud-3", "live-cloud-4"]);
  expect(idsOf(fleet.place({ ...web(1), id: "next" }))).toEqual(["live-cloud-0"]);
});
