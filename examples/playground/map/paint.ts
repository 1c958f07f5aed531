// Draws the part of the map that is in view.
import { plural } from "../../../cli/output/words.js";
import { type Picture, STATES } from "../solver/picture.js";
import { VERDICT } from "../solver/why.js";
import { type Box, boxIn, boxOf, type Layout, type RackBox, ZONE_HEADING, ZONE_PADDING } from "./layout.js";
import { type Brush, paintCard, paintTile, panel, write } from "./paint-nodes.js";
import { colourOf, readPalette, styleOf } from "./palette.js";

export interface Scene {
  picture: Picture;
  /** With verdicts, a node's colour shows whether it takes a replica and why not, in place of how full it is. */
  verdicts?: Uint8Array;
  arrows?: readonly [from: number, to: number][];
}

/** Returns a scene in which these nodes stand out. */
export function marking(picture: Picture, nodes: readonly string[]): Scene {
  const marked = new Set(nodes);
  return {
    picture,
    verdicts: Uint8Array.from(picture.ids, (id) => (marked.has(id) ? VERDICT.chosen : VERDICT.notTried)),
  };
}

const FILL_STEPS = 16;

function forEachInView(layout: Layout, view: Box, visit: (node: number, rack: RackBox) => void): void {
  const pitch = layout.scale.height + layout.scale.gap;
  for (const rack of layout.racks) {
    const top = view.y - rack.y - rack.heading;
    const end = Math.min(rack.count, Math.ceil((top + view.height) / pitch) * rack.columns);
    for (let offset = Math.max(0, Math.floor(top / pitch)) * rack.columns; offset < end; offset++)
      visit(rack.start + offset, rack);
  }
}

/** Returns a colour, or a mix of two, as the 32 bits of an ImageData pixel. */
function pixelOf(from: string, to = from, share = 0): number {
  const channel = (hex: string, at: number): number => Number.parseInt(hex.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => channel(from, at) * (1 - share) + channel(to, at) * share);
  return new Uint32Array(Uint8ClampedArray.of(...mixed, 255).buffer)[0];
}

/** Writes pixels: a canvas call for each of 100,000 nodes would take several frames. */
function paintDots({ context, palette, picture, verdicts, styles }: Brush, layout: Layout, view: Box): void {
  const image = new ImageData(view.width, view.height);
  const pixels = new Uint32Array(image.data.buffer);
  const ramp = Array.from({ length: FILL_STEPS + 1 }, (_, step) =>
    pixelOf(palette.track, palette.accent, step / FILL_STEPS),
  );
  const byState = STATES.map(
    (state) => ({ ready: 0, cordoned: pixelOf(palette.muted), unreachable: pixelOf(palette.danger) })[state],
  );
  const byVerdict = styles.map(({ colour }) => pixelOf(colour));
  forEachInView(layout, view, (node, rack) => {
    const pixel = verdicts
      ? byVerdict[verdicts[node]]
      : byState[picture.states[node]] || ramp[Math.round(picture.fill[node] * FILL_STEPS)];
    const { x, y, width, height } = boxIn(rack, layout.scale, node);
    for (let row = Math.max(0, y - view.y); row < Math.min(view.height, y - view.y + height); row++)
      for (let column = x; column < x + width; column++) pixels[row * view.width + column] = pixel;
  });
  const layer = new OffscreenCanvas(view.width, view.height);
  layer.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(layer, 0, view.y);
}

function paintGroups(brush: Brush, { zones, racks }: Layout, view: Box): void {
  const { context, palette } = brush;
  const isInView = ({ y, height }: Box): boolean => y < view.y + view.height && y + height > view.y;
  for (const zone of zones.filter(isInView)) {
    panel(brush, zone, palette.sunken);
    const line = { x: zone.x + ZONE_PADDING, y: zone.y + ZONE_HEADING / 2 + 2, width: zone.width - 2 * ZONE_PADDING };
    const size = plural(zone.count, "node");
    context.font = `11px ${palette.font}`;
    context.fillStyle = palette.muted;
    const aside = context.measureText(size).width;
    context.fillText(size, line.x + line.width - aside, line.y);
    context.fillStyle = palette.text;
    const title = zone.name === undefined ? "No zone" : `Zone ${zone.name}`;
    write(brush, title, { ...line, width: line.width - aside - 8 }, "600 12px");
  }
  context.fillStyle = palette.muted;
  for (const rack of racks.filter((box) => box.heading > 0 && isInView(box)))
    write(
      brush,
      rack.name === undefined ? "No rack" : `Rack ${rack.name}`,
      { ...rack, y: rack.y + rack.heading / 2 },
      "11px",
    );
}

function centreOf({ x, y, width, height }: Box): [number, number] {
  return [x + width / 2, y + height / 2];
}

function paintArrow({ context, palette }: Brush, from: Box, to: Box): void {
  const [[x0, y0], [x1, y1]] = [centreOf(from), centreOf(to)];
  const [bendX, bendY] = [(x0 + x1) / 2 + (y1 - y0) / 6, (y0 + y1) / 2 - (x1 - x0) / 6];
  const angle = Math.atan2(y1 - bendY, x1 - bendX);
  context.beginPath();
  context.moveTo(x0, y0);
  context.quadraticCurveTo(bendX, bendY, x1, y1);
  for (const side of [-0.45, 0.45]) {
    context.moveTo(x1, y1);
    context.lineTo(x1 - 9 * Math.cos(angle + side), y1 - 9 * Math.sin(angle + side));
  }
  context.moveTo(x0, y0);
  context.arc(x0, y0, 1.5, 0, 2 * Math.PI);
  context.lineCap = "round";
  [context.strokeStyle, context.lineWidth] = [`${palette.text}b0`, 1.25];
  context.stroke();
}

/** Marks where a node is, since a dot is too small to find by its colour. */
function paintLocator({ context, palette }: Brush, box: Box): void {
  context.beginPath();
  context.arc(...centreOf(box), 11, 0, 2 * Math.PI);
  [context.strokeStyle, context.lineWidth] = [palette.text, 2];
  context.stroke();
}

export function paint(
  canvas: HTMLCanvasElement,
  { picture, verdicts, arrows = [] }: Scene,
  layout: Layout,
  view: Box,
): void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  // Setting the size also clears the canvas.
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(0, -view.y);
  context.textBaseline = "middle";
  const kinds = 1 + (verdicts?.reduce((most, verdict) => Math.max(most, verdict), 0) ?? 0);
  const styles = Array.from({ length: kinds }, (_, verdict) => styleOf(verdict)).map(({ colour, mark }) => ({
    colour: colourOf(colour),
    mark,
  }));
  const brush: Brush = { context, palette: readPalette(), picture, verdicts, styles };

  paintGroups(brush, layout, view);
  const { detail } = layout.scale;
  if (detail === "dot") {
    paintDots(brush, layout, view);
    const chosen = boxOf(layout, verdicts?.indexOf(VERDICT.chosen) ?? -1);
    if (chosen) paintLocator(brush, chosen);
  } else {
    const paintNode = detail === "card" ? paintCard : paintTile;
    forEachInView(layout, view, (node, rack) => paintNode(brush, node, boxIn(rack, layout.scale, node)));
  }
  for (const [from, to] of new Map(arrows.map((arrow) => [arrow.join(), arrow])).values())
    if (from !== to) paintArrow(brush, boxOf(layout, from) as Box, boxOf(layout, to) as Box);
}
