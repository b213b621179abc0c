import { extent } from "d3-array";
import type { MachineZone } from "../../platforms/machine.ts";
import { clamp, Figure, namePitch, type Point, placeOf, polyline } from "./figure.ts";

/** A Vivaldi zone: a map of its coordinates, at one scale both ways. */
export function layOutMap({ vertices, edges }: MachineZone, room: number): Figure {
  const figure = new Figure();
  const [left = 0, right = 0] = extent(vertices, (vertex) => placeOf(vertex, 0));
  const [low = 0, high = 0] = extent(vertices, (vertex) => placeOf(vertex, 1));
  const margin = 50;
  const side = Math.min(room - 2 * margin, 160 * Math.sqrt(vertices.length));
  const scale = Math.min(side / (right - left || 1e-9), (0.65 * side) / (high - low || 1e-9));
  const size = clamp(90 / Math.sqrt(vertices.length), 5, 20);
  const points = vertices.map(
    (vertex): Point => [margin + (placeOf(vertex, 0) - left) * scale, margin + (high - placeOf(vertex, 1)) * scale],
  );
  for (const [i, vertex] of vertices.entries()) figure.mark(vertex, points[i], size);
  const stubs = edges.map(({ from }): [Point, Point] => [
    points[from],
    [points[from][0], points[from][1] - 1.2 * size],
  ]);
  for (const [i, edge] of edges.entries()) figure.line(edge, polyline(...stubs[i]), clamp(size / 4, 1.5, 3));
  figure.width = 2 * margin + (right - left) * scale;
  figure.height = 2 * margin + (high - low) * scale;
  figure.panel([0, 0], figure.width, figure.height);
  if (vertices.length <= 64) figure.labelFreely(stubs);
  figure.hint = `Distance is latency: the hosts span ${Number((right - left).toPrecision(3))} ms from left to right. A stub is a host's own link.`;
  return figure;
}

/** Vertices that nothing joins, in rows. */
export function layOutRows({ vertices }: MachineZone, room: number, roomy: boolean): Figure {
  const figure = new Figure();
  const named = vertices.length <= (roomy ? 64 : 6);
  const pitch = named ? namePitch(vertices) : 16;
  const [size, height] = named ? [roomy ? 24 : 16, roomy ? 54 : 40] : [11, pitch];
  const columns = clamp(Math.floor(room / pitch), 1, vertices.length || 1);
  for (const [i, vertex] of vertices.entries()) {
    const [x, y] = [((i % columns) + 0.5) * pitch, Math.floor(i / columns) * height + size / 2 + 2];
    figure.mark(vertex, [x, y], size);
    if (named) figure.label(vertex.name, [x, y + size / 2 + 11], pitch - 6);
  }
  figure.width = columns * pitch;
  figure.height = Math.ceil(vertices.length / columns) * height;
  return figure;
}
