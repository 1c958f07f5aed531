import fc from "fast-check";
import { expect, test } from "vitest";
import { explainAtTurn, placeAndReview } from "../../../sdk/handle/index.js";
import { createFleet } from "../../../sdk/index.js";
import { cores, elastic, livePool, machine, pluck } from "../../support/builders.js";
import { anyWorkload, batchOf, checkProperty, fleetDocument, planOptions, rarely } from "../../support/generators.js";

const explainLast = (document, batch) =>
  explainAtTurn(createFleet(document), batch, [batch.at(-1).id], {}).get(batch.at(-1).id);

test("a workload that fits alone is refused at its turn", () => {
  const explanation = explainLast({ nodes: [cores("n", 4)] }, [cores("first", 3), cores("second", 2)]);
  expect(explanation).toMatchObject({ decision: "failure", fixes: [{ change: "ask for 1 fewer core" }] });
});

test("a fix is large enough for every replica", () => {
  const { fixes } = explainLast({ nodes: [cores("n", 10, { count: 2 })] }, [cores("w", 12, { replicas: 10 })]);
  expect(fixes).toEqual([
    { change: "ask for 10 fewer cores", nodes: 2, advice: "lower cpu to 2: it would run on 2 nodes" },
  ]);
});

test("a gang is told to shrink, since a lower minimum would leave replicas unplaced", () => {
  const { fixes } = explainLast({ nodes: [cores("n", 4, { count: 3 })] }, [cores("w", 4, { replicas: 4, gang: true })]);
  expect(pluck(fixes, "change")).toEqual(["lower replicas to 3", "ask for 2 fewer cores"]);
});

test("a tier's limit is raised by as many nodes as it takes, or the replicas are lowered", () => {
  const pools = livePool({ ...elastic("cloud", [machine("m", 4, 1)]), maxNodes: 2 });
  const changes = pluck(explainLast({ pools }, [cores("w", 4, { replicas: 5 })]).fixes, "change");
  expect(changes).toContain("raise maxNodes of live/cloud to 5 (on new nodes)");
  expect(changes.at(-1)).toBe("lower replicas to 2 (on new nodes)");
});

test("the verdicts are the plan's, and following a fix leaves no replica of its workload unplaced", () => {
  const size = fc.integer({ min: 1, max: 9 });
  const wanted = fc.array(fc.tuple(size, size, fc.nat(1)), { minLength: 1, maxLength: 4 });
  let followed = 0;
  fc.assert(
    fc.property(fc.array(size, { minLength: 1, maxLength: 5 }), wanted, (sizes, asks) => {
      const fleet = createFleet({ nodes: sizes.map((cpu, index) => cores(`n${index}`, 2 * cpu)) });
      const batch = asks.map(([cpu, replicas, priority], index) => cores(`w${index}`, cpu, { replicas, priority }));
      const leavesOut = (workloads, id) => fleet.plan(workloads).unplaced.some(({ workload }) => workload === id);
      for (const [id, { decision, fixes }] of explainAtTurn(fleet, batch, pluck(batch, "id"), {})) {
        expect(decision === "failure").toBe(leavesOut(batch, id));
        for (const { change } of fixes) {
          const amount = Number(/[\d.]+/.exec(change)[0]);
          const edit = ({ resources }) =>
            change.startsWith("lower")
              ? { replicas: amount }
              : { resources: { cpu: `${Math.round(1000 * (resources.cpu - amount))}m` } };
          expect(
            leavesOut(
              batch.map((each) => (each.id === id ? { ...each, ...edit(each) } : each)),
              id,
            ),
          ).toBe(false);
          followed++;
        }
      }
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(followed).toBeGreaterThan(50);
});

test("a gang that fits is refused if its group does not", () => {
  const gang = { group: { name: "job" } };
  const explanation = explainLast({ nodes: [cores("n", 4)] }, [
    cores("large", 9, { gang }),
    cores("small", 1, { gang }),
  ]);
  expect(explanation).toMatchObject({ decision: "failure", reasons: [{ reason: "gang-incomplete" }] });
});

test("a review of a plan explains as a second plan does, and leaves the plan and the fleet as `place` does", () => {
  const rollout = rarely(8, fc.constant({ maxSurge: 1 }));
  const declared = fc
    .tuple(anyWorkload, rollout)
    .map(([workload, rollout]) =>
      workload.gang || workload.replicas === "all" || !rollout ? workload : { ...workload, rollout },
    );
  let fixes = 0;
  checkProperty(40, fleetDocument(), batchOf(anyWorkload), batchOf(declared, 5), planOptions, (...values) => {
    const [document, running, batch, options] = values;
    const [reviewed, plain] = [createFleet(document), createFleet(document)];
    for (const fleet of [reviewed, plain]) fleet.place(running);
    const ids = new Set(pluck(batch, "id").slice(1));
    const expected = [...explainAtTurn(plain, batch, ids, options)];
    let found = [];
    const plan = placeAndReview(reviewed, batch, options, ({ explain }) => {
      found = [...explain(ids)];
    });
    expect(found).toEqual(expected);
    expect(plan).toEqual(plain.place(batch, options));
    expect(reviewed.toJSON()).toEqual(plain.toJSON());
    expect(reviewed.plan(running)).toEqual(plain.plan(running));
    fixes += found.flatMap(([, explanation]) => explanation.fixes).length;
  });
  expect(fixes).toBeGreaterThan(10);
});
