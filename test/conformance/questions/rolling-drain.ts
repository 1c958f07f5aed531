// Can these nodes be drained in waves? They can if each wave is emptied once the one before it is reopened.
import { cordon, empty, replayMoves, uncordon } from "./drain.js";
import type { Question } from "./question.js";

async function inTurn(plane, waves, emptyWave) {
  for (const wave of waves) {
    const wereOpen = wave.nodes.filter((name) => !plane.mirror.find("Node", name).spec.unschedulable);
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
