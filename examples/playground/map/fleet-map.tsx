// The map is a canvas the size of the view, inside a scroller the size of the fleet.
import type { ComponentChildren, JSX } from "preact";
import { useCallback, useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { plural } from "../../../cli/output/words.js";
import { VERDICT } from "../solver/why.js";
import { Theme } from "../theme.js";
import {
  boxOf,
  fittingZoom,
  groupTarget,
  layOut,
  nodeTarget,
  SCALES,
  type Scale,
  type Target,
  targetAt,
  verticalNeighbour,
} from "./layout.js";
import { paint, type Scene } from "./paint.js";
import { Tip } from "./tip.js";
import { useSize } from "./use-size.js";

interface Props {
  scene: Scene;
  legend(scale: Scale): ComponentChildren;
  /** Returns a line for the target's tooltip. A rack or a zone without one cannot be picked. */
  noteOn?(target: Omit<Target, "box">): string | undefined;
  onPick?(target: Target): void;
}

export function FleetMap({ scene, legend, noteOn = () => undefined, onPick }: Props): JSX.Element {
  const { picture, verdicts } = scene;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(Theme);
  const { width, height } = useSize(scroller);
  const [chosenZoom, setZoom] = useState<number>();
  const [pointed, setPointed] = useState<Target>();
  const fitting = useMemo(() => fittingZoom(picture, width, height), [picture, width, height]);
  const zoom = chosenZoom ?? fitting;
  const layout = useMemo(() => layOut(picture, zoom, width), [picture, zoom, width]);
  // A node is looked up again, since a zoom or a new plan moves it.
  const target = pointed?.node === undefined ? pointed : nodeTarget(layout, picture, pointed.node);
  const top = (): number => Math.round(scroller.current?.scrollTop ?? 0);

  const draw = useCallback((): void => {
    const y = Math.round(scroller.current?.scrollTop ?? 0);
    if (canvas.current && width * height > 0) paint(canvas.current, scene, layout, { x: 0, y, width, height });
  }, [scene, layout, width, height]);
  useLayoutEffect(draw, [draw, theme]);

  const reveal = useCallback(
    (node: number): void => {
      const [box, element] = [boxOf(layout, node), scroller.current];
      if (!box || !element) return;
      if (box.y < element.scrollTop || box.y + box.height > element.scrollTop + height)
        element.scrollTop = box.y - height / 2;
    },
    [layout, height],
  );
  useLayoutEffect(() => reveal(verdicts?.indexOf(VERDICT.chosen) ?? -1), [reveal, verdicts]);

  /** Zooming keeps the same part of the fleet in the middle. */
  const zoomBy = (step: number): void => {
    const next = Math.max(0, Math.min(SCALES.length - 1, zoom - step));
    const middle = (top() + Math.min(height, layout.height) / 2) / layout.height;
    setZoom(next);
    requestAnimationFrame(() => scroller.current?.scrollTo(0, middle * scroller.current.scrollHeight - height / 2));
  };

  const under = ({ clientX, clientY }: MouseEvent): Target | undefined => {
    const { x, y } = (canvas.current as HTMLCanvasElement).getBoundingClientRect();
    const found = targetAt(layout, picture, clientX - x, clientY - y + top());
    return found && (found.node !== undefined || noteOn(found)) ? found : undefined;
  };
  const pick = (found: Target | undefined): void => found && onPick?.(found);

  const lastNode = useRef(0);
  lastNode.current = Math.min(picture.ids.length - 1, target?.node ?? lastNode.current);
  const pointAt = (label: "rack" | "zone"): void => {
    const group = groupTarget(layout, lastNode.current, label);
    if (group && noteOn(group)) setPointed(group);
  };
  const moveTo = (next: (node: number) => number): void => {
    const wanted = target?.node === undefined ? lastNode.current : next(target.node);
    const node = Math.max(0, Math.min(picture.ids.length - 1, wanted));
    setPointed(nodeTarget(layout, picture, node));
    reveal(node);
  };
  const keys: Record<string, () => void> = {
    ArrowLeft: () => moveTo((node) => node - 1),
    ArrowRight: () => moveTo((node) => node + 1),
    ArrowUp: () => moveTo((node) => verticalNeighbour(layout, node, -1)),
    ArrowDown: () => moveTo((node) => verticalNeighbour(layout, node, 1)),
    r: () => pointAt("rack"),
    z: () => pointAt("zone"),
    Enter: () => pick(target),
    " ": () => pick(target),
    Escape: () => setPointed(undefined),
    "+": () => zoomBy(1),
    "-": () => zoomBy(-1),
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };

  const groupKeys = noteOn({ label: "zone", name: "" }) ? " R and Z go to the node's rack and zone," : "";
  const keysHelp = `Arrow keys move,${groupKeys} Enter picks, plus and minus zoom.`;

  return (
    <div class="map">
      <div
        ref={scroller}
        class={target && onPick ? "scroller pointing" : "scroller"}
        role="application"
        aria-label={`Map of ${plural(picture.ids.length, "node")}. ${keysHelp}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the map is a widget with keys of its own
        tabIndex={0}
        onScroll={draw}
        onKeyDown={onKeyDown}
        onPointerMove={(event) => setPointed(under(event))}
        onPointerLeave={() => setPointed(undefined)}
        onBlur={() => setPointed(undefined)}
        onClick={(event) => pick(under(event))}
      >
        <div class="sheet" style={{ height: `${Math.max(layout.height, height)}px` }}>
          <canvas ref={canvas} style={{ width: `${width}px`, height: `${height}px` }} />
          <div role="status">
            {target && (
              <Tip
                target={target}
                picture={picture}
                note={noteOn(target)}
                above={target.box.y - top() > height / 2}
                mapWidth={width}
              />
            )}
          </div>
          {picture.ids.length === 0 && <p class="empty">There are no nodes yet. Open a fleet, or pick a preset.</p>}
        </div>
      </div>
      <div class="map-foot">
        {legend(layout.scale)}
        <div class="joined">
          <button type="button" aria-label="Zoom out" disabled={zoom === SCALES.length - 1} onClick={() => zoomBy(-1)}>
            −
          </button>
          <button type="button" onClick={() => setZoom(undefined)}>
            Fit
          </button>
          <button type="button" aria-label="Zoom in" disabled={zoom === 0} onClick={() => zoomBy(1)}>
            +
          </button>
        </div>
      </div>
    </div>
  );
}
