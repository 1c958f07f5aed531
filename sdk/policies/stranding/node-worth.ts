// What a node's resources are worth, given how much room is left to fill with them: one grid for each kind and resource.
import { WHOLE_CARD } from "../../model/quantity.js";
import type { CardWorth } from "./card-worth.js";
import { fitGrids, type GridPlan, type GridWorth, type Move } from "./grid.js";
import { meanOf, sumOf } from "./math.js";
import type { NodeType, Sketch } from "./sketch.js";

export interface Surface extends GridWorth {
  readonly rows: number;
  readonly columns: number;
  /** Cells for each card that is left to fill (without cards: each unit of the first resource), and each unit. */
  readonly rowScale: number;
  readonly columnScale: number;
}

const MAX_CARD_ROWS = 16;
const CARD_COLUMNS = 128;
const PLAIN_CELLS = 32;
/** Leaving this much unfilled makes a sequence e times less likely: a part of a card, or of an average task. */
const CARD_SOFTNESS = 0.05;
const PLAIN_SOFTNESS = 0.3;

type Layout = GridPlan & Pick<Surface, "rowScale" | "columnScale">;

function largest(nodes: readonly NodeType[], value: (node: NodeType) => number): number {
  return Math.max(1, ...nodes.map(value));
}

function surfacesOf({ tasks, rough }: Sketch, layouts: readonly Layout[], loads: readonly number[]): Surface[] {
  return fitGrids(
    layouts,
    tasks.map(({ count }) => count),
    loads,
    !rough,
  ).map((worth, index) => {
    const { rows, columns, rowScale, columnScale } = layouts[index];
    return { ...worth, rows, columns, rowScale, columnScale };
  });
}

/** By kind. Tasks that share a card move as many at a time as would fill it. */
export function fitCarded(
  sketch: Sketch,
  cards: readonly CardWorth[],
  loads: readonly number[],
  resource: number,
): Surface[] {
  const { nodes, tasks } = sketch;
  const wantingCards = sumOf(tasks, ({ cards, count }) => (cards > 0 ? count : 0));
  const layouts = cards.map(({ shares, filled, tasks: taken }, kind): Layout => {
    const types = nodes.filter((node) => node.kind === kind);
    const mostCards = largest(types, (node) => node.cards);
    const rowScale = Math.min(1, MAX_CARD_ROWS / mostCards);
    const columnScale = CARD_COLUMNS / largest(types, ({ sizes }) => sizes[resource]);
    const copies = sumOf(tasks, (_, task) => taken[task]) / wantingCards || 1;
    return {
      rows: Math.min(mostCards, MAX_CARD_ROWS) + 1,
      columns: CARD_COLUMNS + 1,
      rowScale,
      columnScale,
      rowCost: 1 / CARD_SOFTNESS,
      starts: types.map(({ cards, sizes, count }) => ({
        rows: cards * rowScale,
        columns: sizes[resource] * columnScale,
        count,
      })),
      moves: tasks.map(({ cards, amounts, count }, task) => ({
        rows: shares[task] && cards * rowScale * Math.min(1, shares[task] / filled[WHOLE_CARD]),
        together: Math.max(1, shares[task] && filled[WHOLE_CARD] / shares[task]),
        columns: amounts[resource] * columnScale,
        count: cards > 0 ? taken[task] : copies * count,
      })),
    };
  });
  return surfacesOf(sketch, layouts, loads);
}

/** For a sketch of nodes and tasks that use no cards. What is to be filled there is the first resource. */
export function fitPlain(sketch: Sketch, resource: number): Surface {
  const { nodes, tasks } = sketch;
  const [rowScale, columnScale] = [0, resource].map(
    (index) => PLAIN_CELLS / largest(nodes, ({ sizes }) => sizes[index]),
  );
  const move = (units: readonly number[], count: number): Move => ({
    rows: units[0] * rowScale,
    columns: units[resource] * columnScale,
    count,
  });
  const moves = tasks.map(({ amounts, count }) => move(amounts, count));
  const meanRows = meanOf(moves, ({ rows }) => rows) || 1;
  const layout = {
    rows: PLAIN_CELLS + 1,
    columns: PLAIN_CELLS + 1,
    rowScale,
    columnScale,
    rowCost: 1 / (PLAIN_SOFTNESS * meanRows),
    starts: nodes.map(({ sizes, count }) => move(sizes, count)),
    moves,
  };
  return surfacesOf(
    sketch,
    [layout],
    moves.map(({ rows }) => rows),
  )[0];
}
