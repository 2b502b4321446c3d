import { formatProblem } from "../../workspace/problem.ts";
import type { Noun } from "../../workspace/schema.ts";
import { warn } from "../terminal/printer.ts";
import type { Client } from "./client.ts";

/** Reads the workspace. Whoever has just saved a file must hear that it is not the one in service. */
export async function syncAndWarn(client: Client, about?: Noun): Promise<void> {
  const problems = (await client.syncWorkspace()).filter(({ pipeline, channel }) =>
    about === "channel" ? pipeline === null : about === undefined || channel === undefined,
  );
  for (const problem of problems) warn(formatProblem(problem));
  if (problems.length > 0) warn("Until a file is valid, its last valid version stays in service.");
}
