// Can these nodes be drained in waves? They can if each wave is emptied once the one before it is reopened.
import { PRICE_LIST } from "../generators/rented.js";
import { cordon, empty, replayMoves, uncordon } from "./drain.js";
import { addNodes, removeNodes } from "./node-steps.js";
import type { Question } from "./question.js";

async function inTurn(plane, waves, emptyWave) {
  for (const wave of waves) {
    const wereOpen = wave.nodes.filter((name) => !plane.mirror.find("Node", name).spec.unschedulable);
    await addNodes(plane, wave.plan?.provisions ?? []);
    await cordon(plane, wave.nodes);
    await plane.untilIdle();
    const failure = await emptyWave(wave);
    if (failure) return `in the wave of ${wave.nodes}: ${failure}`;
    await uncordon(plane, wereOpen);
  }
  return undefined;
}

function inWaves(nodes, maxUnavailable, waves): Question {
  return {
    args: ["drain", "--rolling", "--max-unavailable", String(maxUnavailable), "--nodes", nodes.join(",")],
    carryOut: (plane) => inTurn(plane, waves, (wave) => empty(plane, wave.nodes)),
    replay: (plane, answer) => inTurn(plane, answer.waves, ({ plan }) => replayMoves(plane, plan.moves)),
  };
}

/** A user would leave out the blocked nodes and ask again, so the second question is about the others. */
export function rollingDrain(nodes, maxUnavailable): Question {
  const oneByOne = nodes.map((node) => ({ nodes: [node] }));
  return {
    ...inWaves(nodes, maxUnavailable, oneByOne),
    followUp({ waves }) {
      const drained = waves.flatMap((wave) => wave.nodes);
      return drained.length > 0 ? inWaves(drained, maxUnavailable, waves) : undefined;
    },
  };
}

/** The waves of the answer are carried out with no steering, and then the surge nodes are given back. */
export function rollingDrainWithSurge(maxUnavailable, surge): Question {
  return {
    args: ["drain", "--rolling", "--max-unavailable", String(maxUnavailable), "--surge", String(surge)],
    files: { prices: PRICE_LIST },
    hasSteps: ({ waves }) => waves.some(({ plan }) => plan.provisions.length > 0),

    async carryOut(plane, { waves, finish }) {
      return (await inTurn(plane, waves, (wave) => empty(plane, wave.nodes))) ?? removeNodes(plane, finish);
    },
  };
}
