// Lays out the map. Nodes form a grid inside their rack, and racks and zones wrap like words in a paragraph.

import type { NodeGroup } from "../project/project.js";
import type { Picture, Rack } from "../solver/picture.js";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Scale {
  detail: "card" | "tile" | "dot";
  width: number;
  widest?: number;
  height: number;
  gap: number;
  rackGap: number;
  /** A rack's name is this high, at scales that have room for one. */
  heading: number;
}

/** The largest scale comes first. */
export const SCALES: readonly Scale[] = [
  { detail: "card", width: 120, widest: 176, height: 58, gap: 6, rackGap: 6, heading: 19 },
  { detail: "tile", width: 48, widest: 78, height: 30, gap: 3, rackGap: 10, heading: 19 },
  { detail: "tile", width: 18, height: 19, gap: 2, rackGap: 8, heading: 19 },
  { detail: "dot", width: 7, height: 7, gap: 1, rackGap: 4, heading: 0 },
  { detail: "dot", width: 3, height: 3, gap: 1, rackGap: 2, heading: 0 },
  { detail: "dot", width: 2, height: 2, gap: 0, rackGap: 1, heading: 0 },
  { detail: "dot", width: 1, height: 2, gap: 0, rackGap: 1, heading: 0 },
];

export const ZONE_HEADING = 26;
export const ZONE_PADDING = 10;
const ZONE_GAP = 10;
const NARROWEST_ZONE = 176;
/** Racks up to this size are drawn as small blocks, and larger ones across their zone. */
const SMALL_RACK = { nodes: 64, columns: 8 };

export interface RackBox extends Box, Rack {
  zone?: string;
  columns: number;
  heading: number;
}

export interface ZoneBox extends Box {
  name?: string;
  count: number;
}

export interface Layout {
  scale: Scale;
  height: number;
  zones: ZoneBox[];
  /** Racks are in the order of their nodes. */
  racks: RackBox[];
}

/** Sets the boxes in rows no wider than `most`, and returns the size of the whole. */
function flow(boxes: readonly Box[], most: number, gap: number): Pick<Box, "width" | "height"> {
  let [x, y, width, height] = [0, 0, 0, 0];
  for (const box of boxes) {
    if (x > 0 && x + box.width > most) [x, y] = [0, height + gap];
    [box.x, box.y] = [x, y];
    width = Math.max(width, x + box.width);
    height = Math.max(height, y + box.height);
    x += box.width + gap;
  }
  return { width, height };
}

/** Large nodes grow, so that the longest row of them fills the width. */
function stretched(scale: Scale, { zones }: Picture, room: number): Scale {
  const longest = zones.flatMap(({ racks }) => racks).reduce((most, { count }) => Math.max(most, count), 1);
  const columns = Math.max(1, Math.min(longest, Math.floor((room + scale.gap) / (scale.width + scale.gap))));
  const filling = Math.floor((room + scale.gap) / columns) - scale.gap;
  return { ...scale, width: Math.max(scale.width, Math.min(scale.widest ?? 0, filling)) };
}

function rackBox(rack: Rack, { detail, width, height, gap, heading }: Scale, room: number): RackBox {
  const wanted = detail !== "card" && rack.count <= SMALL_RACK.nodes ? SMALL_RACK.columns : Infinity;
  const columns = Math.max(1, Math.min(rack.count, wanted, Math.floor((room + gap) / (width + gap))));
  const rows = Math.ceil(rack.count / columns);
  const size = { width: columns * (width + gap) - gap, height: heading + rows * (height + gap) - gap };
  return { ...rack, columns, heading, x: 0, y: 0, ...size };
}

export function layOut(picture: Picture, zoom: number, width: number): Layout {
  const room = width - 2 * ZONE_PADDING;
  const scale = stretched(SCALES[zoom], picture, room);
  const racks = picture.zones.map((zone) => {
    // Nodes with no rack need a heading only beside those that have one.
    const heading = zone.racks.some(({ name }) => name !== undefined) ? scale.heading : 0;
    return zone.racks.map((rack) => ({ ...rackBox(rack, { ...scale, heading }, room), zone: zone.name }));
  });
  const zones = picture.zones.map(({ name, count }, index): ZoneBox => {
    const inside = flow(racks[index], room, scale.rackGap);
    const size = { width: Math.min(width, Math.max(inside.width, NARROWEST_ZONE) + 2 * ZONE_PADDING) };
    return { name, count, x: 0, y: 0, ...size, height: ZONE_HEADING + inside.height + ZONE_PADDING };
  });
  const { height } = flow(zones, width, ZONE_GAP);
  for (const [index, zone] of zones.entries()) {
    if (zones[index + 1]?.y !== zone.y) zone.width = width - zone.x;
    for (const rack of racks[index])
      [rack.x, rack.y] = [rack.x + zone.x + ZONE_PADDING, rack.y + zone.y + ZONE_HEADING];
  }
  return { scale, height, zones, racks: racks.flat() };
}

/** Finds the largest scale that shows the whole fleet, or nearly all of it. */
export function fittingZoom(picture: Picture, width: number, height: number): number {
  const fits = ({ width: nodeWidth, height: nodeHeight }: Scale, zoom: number): boolean =>
    picture.ids.length * nodeWidth * nodeHeight <= 2 * width * height &&
    layOut(picture, zoom, width).height <= 1.25 * height;
  const zoom = SCALES.findIndex(fits);
  return zoom < 0 ? SCALES.length - 1 : zoom;
}

export function boxIn({ x, y, start, columns, heading }: RackBox, { width, height, gap }: Scale, node: number): Box {
  const [column, row] = [(node - start) % columns, Math.floor((node - start) / columns)];
  return { x: x + column * (width + gap), y: y + heading + row * (height + gap), width, height };
}

export function boxOf({ racks, scale }: Layout, node: number): Box | undefined {
  const rack = racks.find(({ start, count }) => node >= start && node < start + count);
  return rack && boxIn(rack, scale, node);
}

function contains(box: Box, x: number, y: number): boolean {
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

export interface Target extends NodeGroup {
  box: Box;
  /** If the target is a node, this is its position in the picture. */
  node?: number;
}

export function nodeTarget(layout: Layout, { ids }: Picture, node: number): Target | undefined {
  const box = boxOf(layout, node);
  return box && { label: "node", name: ids[node], box, node };
}

/** Finds the rack or the zone that a node is in, if it has that label. */
export function groupTarget({ racks, zones }: Layout, node: number, label: "rack" | "zone"): Target | undefined {
  const rack = racks.find(({ start, count }) => node >= start && node < start + count);
  if (label === "rack")
    return rack?.name === undefined ? undefined : { label, name: rack.name, zone: rack.zone, box: rack };
  const zone = zones.find(({ name }) => name === rack?.zone);
  return zone?.name === undefined ? undefined : { label, name: zone.name, box: zone };
}

/** Finds the node, or the heading of a rack or a zone, that is at a point. */
export function targetAt(layout: Layout, picture: Picture, x: number, y: number): Target | undefined {
  const { width, height, gap } = layout.scale;
  const rack = layout.racks.find((box) => contains(box, x, y));
  if (!rack) {
    const zone = layout.zones.find((box) => contains(box, x, y) && y < box.y + ZONE_HEADING);
    return zone?.name === undefined ? undefined : { label: "zone", name: zone.name, box: zone };
  }
  const row = Math.floor((y - rack.y - rack.heading) / (height + gap));
  if (row < 0) return groupTarget(layout, rack.start, "rack");
  const offset = row * rack.columns + Math.floor((x - rack.x) / (width + gap));
  return offset < rack.count ? nodeTarget(layout, picture, rack.start + offset) : undefined;
}

/** Finds the nearest node in the row above (-1) or below (1). */
export function verticalNeighbour(layout: Layout, node: number, direction: number): number {
  const { width, height, gap } = layout.scale;
  const from = boxOf(layout, node) as Box;
  const clamp = (value: number, count: number): number => Math.max(0, Math.min(count - 1, value));
  let [nearest, least] = [node, Infinity];
  for (const rack of layout.racks) {
    const row = clamp(
      Math.round((from.y - rack.y - rack.heading) / (height + gap)) + direction,
      rack.count / rack.columns,
    );
    const column = clamp(Math.round((from.x - rack.x) / (width + gap)), rack.columns);
    const other = rack.start + clamp(Math.ceil(row) * rack.columns + column, rack.count);
    const { x, y } = boxIn(rack, layout.scale, other);
    const distance = Math.abs(x - from.x) + 4 * Math.abs(y - from.y);
    if (Math.sign(y - from.y) === direction && distance < least) [nearest, least] = [other, distance];
  }
  return nearest;
}
