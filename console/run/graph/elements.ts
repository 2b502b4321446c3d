import { replaceEqualDeep } from "@tanstack/react-query";
import { type Edge, type Node, Position } from "@xyflow/react";
import type { Run, Step } from "../../../src/pipelines/views.ts";
import { end } from "../address.ts";
import type { Marks } from "../trace/marks.ts";
import type { Box, Drawing, Link } from "./layout.ts";
import type { BoxNode, LinkEdge } from "./parts.tsx";

export interface Elements {
  nodes: BoxNode[];
  edges: LinkEdge[];
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

function rowsFrom(step: Step | undefined): string | undefined {
  const rows = step?.status === "running" ? step.progress?.rows : step?.hasTable && step.outputs.rows;
  if (typeof rows !== "number") return undefined;
  return `${compact.format(rows)} ${rows === 1 ? "row" : "rows"}`;
}

export function nodeOf({ id, x, y, width, height }: Box): Omit<Node, "data"> & { type: "box" } {
  return {
    id,
    type: "box",
    position: { x, y },
    width,
    height,
    // Stated here, so that nothing need be drawn and measured before it comes into view.
    measured: { width, height },
    handles: [
      { type: "target", position: Position.Left, x: 0, y: height / 2 },
      { type: "source", position: Position.Right, x: width, y: height / 2 },
    ],
  };
}

export function edgeOf({ source, target }: Link): Omit<Edge, "data"> & { type: "link" } {
  // Above the boxes that hold it.
  return { id: `${source} ${target}`, type: "link", zIndex: 1, source, target };
}

/** A drawing with the run's state on it. What has not changed since `before` keeps its identity, and is not drawn again. */
export function elementsOf(
  { boxes, links }: Drawing,
  run: Run,
  selected: string,
  marks: Marks | undefined,
  before: Elements | undefined,
): Elements {
  const steps = new Map(run.steps.map((step) => [step.id, step]));
  const begun = new Set(
    run.steps.flatMap(({ id, block, startedAt }) => (startedAt ? [id, `/${block}`] : [])),
  );
  if (run.status === "succeeded") begun.add(end);
  const nodes = boxes.map(
    (box): BoxNode => ({
      ...nodeOf(box),
      data: {
        box,
        step: steps.get(box.id),
        chosen: box.id === selected,
        mark: marks && (marks.steps.get(box.id) ?? null),
      },
    }),
  );
  const labelled = new Map(links.map((link) => [link.source, link]));
  const edges = links.map((link): LinkEdge => {
    const { source, target } = link;
    return {
      ...edgeOf(link),
      data: {
        link,
        rows: labelled.get(source) === link ? rowsFrom(steps.get(source)) : undefined,
        passed: begun.has(target),
        traced: marks?.links.has(edgeOf(link).id),
      },
    };
  });
  return replaceEqualDeep(before, { nodes, edges });
}
