// The value of a node's free resources, given how much is left to fill with them. Each model class has one grid for
// each resource, and so do the nodes without cards.
import { WHOLE_CARD } from "../../model/quantity.js";
import type { CardValue } from "./card-value.js";
import { fitGrids, type GridSpec, type GridValues, type GridVector } from "./grid.js";
import { meanOf, sumOf } from "./math.js";
import type { FleetSummary, NodeType } from "./summary.js";

/** A surface is a grid's values, with the scales that map a node onto it. */
export interface Surface extends GridValues {
  readonly rows: number;
  readonly columns: number;
  /** Each card that is left to fill is this many rows. On a node without cards, each unit of the first resource is. */
  readonly rowScale: number;
  /** Each free unit of the surface's resource is this many columns. */
  readonly columnScale: number;
}

const MAX_CARD_ROWS = 16;
const CARD_COLUMNS = 128;
const CARDLESS_CELLS = 32;
/** Leaving this fraction of a card unfilled divides a sequence's weight by e. */
const CARD_SOFTNESS = 0.05;
/** On a node without cards, leaving this fraction of an average task unfilled does the same. */
const CARDLESS_SOFTNESS = 0.3;

type ScaledGridSpec = GridSpec & Pick<Surface, "rowScale" | "columnScale">;

function largest(nodes: readonly NodeType[], measure: (node: NodeType) => number): number {
  return Math.max(1, ...nodes.map(measure));
}

function surfacesOf(
  { tasks, rough }: FleetSummary,
  specs: readonly ScaledGridSpec[],
  loads: readonly number[],
): Surface[] {
  const wanted = tasks.map(({ count }) => count);
  return fitGrids(specs, { wanted, loads, balances: !rough }).map((values, index) => {
    const { rows, columns, rowScale, columnScale } = specs[index];
    return { ...values, rows, columns, rowScale, columnScale };
  });
}

/** Returns the resource's surface for each model class. `loads` says how many cards a task of each type fills. */
export function fitSurfacesWithCards(
  summary: FleetSummary,
  cards: readonly CardValue[],
  loads: readonly number[],
  resource: number,
): Surface[] {
  const { nodes, tasks } = summary;
  const wantingCards = sumOf(tasks, ({ cards, count }) => (cards > 0 ? count : 0));
  const specs = cards.map(({ shares, filled, tasks: taken }, modelClass): ScaledGridSpec => {
    const types = nodes.filter((node) => node.modelClass === modelClass);
    const mostCards = largest(types, (node) => node.cards);
    const rowScale = Math.min(1, MAX_CARD_ROWS / mostCards);
    const columnScale = CARD_COLUMNS / largest(types, ({ sizes }) => sizes[resource]);
    // This class holds this many copies of the mix's tasks with cards, so it gets as many copies of those without.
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
      // Tasks that share a card move as many at a time as would fill it.
      moves: tasks.map(({ cards, amounts, count }, task) => ({
        rows: shares[task] > 0 ? cards * rowScale * Math.min(1, shares[task] / filled[WHOLE_CARD]) : 0,
        together: shares[task] > 0 ? Math.max(1, filled[WHOLE_CARD] / shares[task]) : 1,
        columns: amounts[resource] * columnScale,
        count: cards > 0 ? taken[task] : copies * count,
      })),
    };
  });
  return surfacesOf(summary, specs, loads);
}

/** Returns the resource's surface for nodes and tasks that use no cards. Its rows count the first resource. */
export function fitCardlessSurface(summary: FleetSummary, resource: number): Surface {
  const { nodes, tasks } = summary;
  const [rowScale, columnScale] = [0, resource].map(
    (index) => CARDLESS_CELLS / largest(nodes, ({ sizes }) => sizes[index]),
  );
  const move = (units: readonly number[], count: number): GridVector => ({
    rows: units[0] * rowScale,
    columns: units[resource] * columnScale,
    count,
  });
  const moves = tasks.map(({ amounts, count }) => move(amounts, count));
  const meanRows = meanOf(moves, ({ rows }) => rows) || 1;
  const spec = {
    rows: CARDLESS_CELLS + 1,
    columns: CARDLESS_CELLS + 1,
    rowScale,
    columnScale,
    rowCost: 1 / (CARDLESS_SOFTNESS * meanRows),
    starts: nodes.map(({ sizes, count }) => move(sizes, count)),
    moves,
  };
  const loads = moves.map(({ rows }) => rows);
  return surfacesOf(summary, [spec], loads)[0];
}
