import type { JSX } from "preact";
import { percent } from "../../../cli/output/words.js";
import { describeGroup } from "../project/project.js";
import { type Picture, STATES } from "../solver/picture.js";
import type { Target } from "./layout.js";

const WIDTH = 220;

interface Props {
  target: Target;
  picture: Picture;
  /** The note is one more line about the target. */
  note?: string;
  /** The tooltip goes above the target if there is more room there than below. */
  above: boolean;
  mapWidth: number;
}

function describeNode({ states, cpu, memory, firstCard, cards }: Picture, node: number): string[] {
  const own = cards.subarray(firstCard[node], firstCard[node + 1]);
  const state = STATES[states[node]];
  const parts = [
    state !== "ready" && state,
    `cpu ${percent(cpu[node])}, memory ${percent(memory[node])}`,
    own.length > 0 && `${own.filter((share) => share === 0).length} of ${own.length} cards idle`,
  ];
  return parts.filter((part) => part !== false);
}

/** Outlines what the pointer or the keyboard is on, and says what it is. */
export function Tip({ target, picture, note, above, mapWidth }: Props): JSX.Element {
  const { box, name, node } = target;
  const left = Math.max(0, Math.min(box.x, mapWidth - WIDTH));
  const top = node === undefined ? box.y + 28 : above ? box.y - 6 : box.y + box.height + 6;
  return (
    <>
      <div
        class="outline"
        style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` }}
      />
      <div
        class={above && node !== undefined ? "tip above" : "tip"}
        style={{ left: `${left}px`, top: `${top}px`, maxWidth: `${WIDTH}px` }}
      >
        <strong>{node === undefined ? describeGroup(target) : name}</strong>
        {node !== undefined && describeNode(picture, node).map((line) => <div key={line}>{line}</div>)}
        {note && <div class="note">{note}</div>}
      </div>
    </>
  );
}
