import { z } from "zod";
import { FaultError } from "../../fault.ts";
import { type JsonObject, jsonObjectSchema } from "../../json.ts";
import { Refusal } from "../../refusal.ts";
import { writeRows } from "../../tables/from-rows.ts";
import { readRows } from "../../tables/to-rows.ts";
import { columnsSchema } from "../../tables/type-shape.ts";
import { readProject } from "../../workspace/catalog.ts";
import { type HistoryContext, type HistoryQuery, historyQueries } from "../history/history-queries.ts";
import { argumentKeys, keyProblems, readArguments, withColumns } from "../history/step-arguments.ts";
import { defineStepType, type StepContext, type StepOutcome } from "../step-type.ts";
import { asFirstRow } from "./table-steps.ts";

const config = z
  .strictObject({
    operation: z.enum(Object.keys(historyQueries) as (keyof typeof historyQueries)[]).describe("What to do."),
    from: z
      .string()
      .optional()
      .describe(
        "A table. The operation runs for each row, and an argument that names a column takes its value.",
      ),
    project: z.string().optional().describe("Another project, which lists this one under sharesHistoryWith."),
    ...argumentKeys,
  })
  .superRefine(({ operation, from, project: _, ...written }, check) => {
    for (const problem of keyProblems(operation, historyQueries[operation], written, from !== undefined)) {
      check.addIssue({ code: "custom", ...problem });
    }
  });
type Config = z.output<typeof config>;

export const historyStep = defineStepType({
  name: "history",
  summary: "Reads or deletes run history. The result is a table, which can feed the next history step.",
  example: `- id: last
  type: history
  operation: last-success
  name: daily-orders`,
  config,
  fields: { from: { as: "table" } },
  outputs: z.object({
    rows: z.number().describe("How many rows the table has."),
    columns: columnsSchema.describe("The name and type of each column."),
    first: jsonObjectSchema
      .nullable()
      .describe("The first row, or null. Values that would take it past 256 KB are left out."),
  }),
  makesTable: true,
  columnFlow: () => ({ kind: "source" }),
  idempotent: true,
  // An expression may turn out to be `delete`.
  outsideEffects: ({ operation }) =>
    operation === "delete" || !Object.hasOwn(historyQueries, String(operation)),
  run: makeTable,
});

async function makeTable(config: Config, context: StepContext): Promise<StepOutcome> {
  const { columns } = historyQueries[config.operation];
  const isOfRuns = (config.kind ?? (config.name === undefined ? "" : "run")) === "run";
  let first: JsonObject | null = null;
  let kept = 0;
  async function* watched(): AsyncGenerator<JsonObject> {
    for await (const row of answer(config, context)) {
      context.signal.throwIfAborted();
      first ??= asFirstRow(row);
      if (row.deleted === false) kept++;
      yield row;
    }
  }

  const file = await context.newTable();
  const types = isOfRuns ? { ...columns, id: "integer" as const } : columns;
  const { rows } = await writeRows(context.tables, file, types, watched(), context.signal);
  return {
    kind: "done",
    outputs: {
      rows,
      columns: Object.entries(types).map(([name, type]) => ({
        name,
        type: type === "timestamp" ? "timestamptz" : type,
      })),
      first,
    },
    warning:
      kept > 0 ? `${kept} of ${rows} runs could not be deleted. The column reason says why.` : undefined,
  };
}

async function* answer(config: Config, context: StepContext): AsyncGenerator<JsonObject> {
  const { operation, from, project: _, ...written } = config;
  const query: HistoryQuery = historyQueries[operation];
  const history = await openHistory(config, context);
  if (from === undefined) {
    const given = readArguments(query, written);
    if (given) yield* query.rows(given, history);
    return;
  }
  for await (const row of readRows(context.tables, context.table(from), context.signal)) {
    const values = withColumns(query, written, row);
    const given = readArguments(query, values);
    try {
      if (given) yield* query.rows(given, history);
    } catch (error) {
      // A clean-up always meets runs that must stay. They must not stop it from deleting the rest.
      if (!(error instanceof Refusal && error.kind === "conflict")) throw error;
      yield { id: Number(values.recordId), deleted: false, reason: error.message };
    }
  }
}

async function openHistory(
  { operation, project: other }: Config,
  context: StepContext,
): Promise<HistoryContext> {
  const own = context.project.name;
  const project = other ?? own;
  if (project !== own) {
    const { sharesHistoryWith } = await readProject(context.store.database.queries, project, null);
    if (!sharesHistoryWith.includes(own)) {
      const hint = `Add ${own} to sharesHistoryWith in its project.yaml.`;
      throw new FaultError(
        "history-not-shared",
        `The project ${project} does not share its history with ${own}. ${hint}`,
      );
    }
    if (operation === "delete") {
      throw new FaultError(
        "history-not-shared",
        `Shared history can only be read. Delete from a pipeline of ${project}.`,
      );
    }
  }
  return {
    ...context.store,
    tables: context.tables,
    signal: context.signal,
    // Its table is seen by whoever sees this run.
    caller: {
      name: own,
      projectsWith: (permission) => (permission === "messages.reveal" ? [] : [project]),
      privateRuns: { seriesId: context.seriesId },
    },
    audit: async ({ subject }) =>
      context.log.info(`${operation === "delete" ? "Deleted" : "Sampled"} ${subject}`),
  };
}
