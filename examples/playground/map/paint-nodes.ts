// Draws one node, at the scales that are large enough to show its parts.
import { type Picture, STATES } from "../solver/picture.js";
import { VERDICT } from "../solver/why.js";
import type { Box } from "./layout.js";
import type { Palette, VerdictStyle } from "./palette.js";

export interface Brush {
  context: CanvasRenderingContext2D;
  palette: Palette;
  picture: Picture;
  verdicts?: Uint8Array;
  /** Each verdict has a style here, with its colours already looked up. */
  styles: VerdictStyle[];
}

/** The marks stand on colours that are light in both themes. */
const INK = "#14181f";

export function write(brush: Brush, text: string, { x, y, width }: Omit<Box, "height">, font: string): void {
  const { context, palette } = brush;
  context.font = `${font} ${palette.font}`;
  let shown = text.slice(0, Math.ceil(width / 3));
  // The end of a name is what tells it from its neighbours.
  for (let kept = shown.length; kept > 0 && (shown !== text || context.measureText(text).width > width); kept--) {
    shown = `…${text.slice(-kept)}`;
    if (context.measureText(shown).width <= width) break;
  }
  context.fillText(shown, x, y);
}

export function panel({ context }: Brush, { x, y, width, height }: Box, fill: string, border?: string): void {
  context.beginPath();
  context.roundRect(x + 0.5, y + 0.5, width - 1, height - 1, Math.min(6, height / 6));
  context.fillStyle = fill;
  context.fill();
  context.strokeStyle = border ?? fill;
  context.stroke();
}

function gauge(
  { context, palette }: Brush,
  box: Box,
  share: number,
  colour: string,
  direction: "across" | "up" = "across",
): void {
  const { x, y, width, height } = box;
  context.fillStyle = palette.track;
  context.fillRect(x, y, width, height);
  context.fillStyle = colour;
  if (direction === "up") context.fillRect(x, y + height * (1 - share), width, height * share);
  else context.fillRect(x, y, width * share, height);
}

/** Draws one upright gauge for each GPU card. */
function paintCards(brush: Brush, node: number, { x, y, width, height }: Box, colour: string): void {
  const { firstCard, cards } = brush.picture;
  const count = firstCard[node + 1] - firstCard[node];
  const gap = Math.min(2, width / count / 4);
  const pitch = Math.min((width + gap) / count, 2 * height);
  for (let card = 0; card < count; card++)
    gauge(brush, { x: x + card * pitch, y, width: pitch - gap, height }, cards[firstCard[node] + card], colour, "up");
}

function paintMark(brush: Brush, box: Box, { colour, mark }: VerdictStyle, verdict: number): void {
  const { context, palette } = brush;
  panel(brush, box, colour);
  context.fillStyle = verdict === VERDICT.chosen ? palette.surface : INK;
  context.font = `600 11px ${palette.font}`;
  context.textAlign = "center";
  context.fillText(mark, box.x + box.width / 2, box.y + box.height / 2 + 0.5);
  context.textAlign = "left";
}

function hatch({ context }: Brush, { x, y, width, height }: Box, colour: string): void {
  context.save();
  context.beginPath();
  context.rect(x + 1, y + 1, width - 2, height - 2);
  context.clip();
  context.beginPath();
  for (let start = x - height; start < x + width; start += 7) {
    context.moveTo(start, y + height);
    context.lineTo(start + height, y);
  }
  context.strokeStyle = `${colour}55`;
  context.stroke();
  context.restore();
}

/** Draws the frame: dashed for a new node, hatched for one that is out of service. Returns the word for that state. */
function paintFrame(brush: Brush, node: number, box: Box, tint?: string): string {
  const { context, palette, picture } = brush;
  const state = STATES[picture.states[node]];
  const alarm = { ready: undefined, cordoned: palette.muted, unreachable: palette.danger }[state];
  const isNew = picture.added[node] === 1;
  context.setLineDash(isNew ? [3, 2] : []);
  if (tint) panel(brush, box, palette.surface);
  panel(brush, box, tint ? `${tint}24` : palette.surface, tint ?? alarm ?? (isNew ? palette.accent : palette.line));
  context.setLineDash([]);
  if (alarm) hatch(brush, box, alarm);
  return { ready: isNew ? "new" : "", cordoned: "cordoned", unreachable: "down" }[state];
}

export function paintCard(brush: Brush, node: number, box: Box): void {
  const { context, palette, picture, verdicts, styles } = brush;
  const verdict = verdicts?.[node];
  const status = paintFrame(brush, node, box, verdict ? styles[verdict].colour : undefined);
  const [x, y, width] = [box.x + 8, box.y, box.width - 16];
  const colour = verdicts && verdict !== VERDICT.chosen ? `${palette.muted}99` : palette.accent;
  context.font = `10px ${palette.font}`;
  const aside = verdict ? 16 : context.measureText(status).width;
  context.fillStyle = palette.muted;
  if (verdict) paintMark(brush, { x: x + width - 13, y: y + 5, width: 16, height: 16 }, styles[verdict], verdict);
  else context.fillText(status, x + width - aside, y + 13);
  context.fillStyle = palette.text;
  write(brush, picture.ids[node], { x, y: y + 13, width: width - aside - 2 }, "500 11.5px");
  gauge(brush, { x, y: y + 24, width, height: 4 }, picture.cpu[node], colour);
  gauge(brush, { x, y: y + 30, width, height: 4 }, picture.memory[node], colour);
  paintCards(brush, node, { x, y: y + 39, width, height: 12 }, colour);
}

export function paintTile(brush: Brush, node: number, box: Box): void {
  const { palette, picture, verdicts, styles } = brush;
  if (verdicts) {
    paintMark(brush, box, styles[verdicts[node]], verdicts[node]);
    return;
  }
  paintFrame(brush, node, box);
  const inset = Math.floor(box.height / 7);
  const [x, y, width, bar] = [box.x + inset, box.y + inset, box.width - 2 * inset, inset + 1];
  gauge(brush, { x, y, width, height: bar }, picture.cpu[node], palette.accent);
  gauge(brush, { x, y: y + bar + 1, width, height: bar }, picture.memory[node], palette.accent);
  paintCards(brush, node, { x, y: y + 2 * bar + 3, width, height: box.height - 2 * (inset + bar) - 3 }, palette.accent);
}
