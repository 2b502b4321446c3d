import type { Problem } from "../../../src/workspace/problem.ts";
import { trailTo } from "../text/edit.ts";
import { namedFiles, type Outline, partAt, pathOf } from "./outline.ts";

/** A problem, with where the builder shows it. */
export interface Finding extends Problem {
  /** The open file that it is in, from the project's folder. */
  path: string | undefined;
  part: string | undefined;
  /** The key of that part or, without one, of the file. */
  key: string | undefined;
}

/** A problem names its file from the workspace's folder, and `path` is from the project's. */
export function isIn({ file }: Problem, path: string): boolean {
  return `/${file}`.endsWith(`/${path.replace(/^\.\//, "")}`);
}

export function offsetOf(text: string, { line, column = 1 }: { line: number; column?: number }): number {
  const before = text.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  return Math.min(text.length, before + column - 1);
}

/** `outline` is that of the text which was checked. */
export function findingOf(
  problem: Problem,
  path: string | undefined,
  main: string,
  outline: Outline | undefined,
): Finding {
  if (!outline || path !== main) {
    const named = outline && namedFiles(outline).find((file) => file.path === path);
    return { ...problem, path, part: named?.part.id, key: named?.key };
  }
  const at = offsetOf(outline.parsed.text, problem);
  const part = partAt(outline, at);
  const entries = trailTo(outline.parsed, [...(part ? pathOf(part) : []), ""]).at(-1)?.entries ?? [];
  // What concerns a whole step or file is reported at its first key.
  const key = entries.find(({ from, to }, index) => (index === 0 ? from < at : from <= at) && at <= to)?.key;
  return {
    ...problem,
    path,
    part: part?.id,
    key: /^The key (\w+) is missing/.exec(problem.message)?.[1] ?? key?.toString(),
  };
}
