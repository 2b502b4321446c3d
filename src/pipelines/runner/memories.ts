// What steps remember from run to run. A memory is held back until its top-level run has succeeded, so that
// a file which a failed run took is still there for the next one.

import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import { inGroups } from "../../database/groups.ts";
import { indexKey } from "../../database/index-key.ts";
import { prepared } from "../../database/prepared.ts";
import type { Queries, Schema } from "../../database/schema.ts";
import type { JsonObject } from "../../json.ts";
import type { RunRecord } from "../machine/state.ts";

/** As `heldFor`: it waits for no run any more. */
const kept = 0;

interface Owner {
  heldFor: number;
  pipelineId: number;
  environment: string;
  stepId: string;
}

function ownerOf(run: RunRecord, stepId: string): Owner {
  return {
    heldFor: run.rootId ?? run.id,
    pipelineId: run.pipelineId,
    environment: run.environment ?? "",
    stepId,
  };
}

function ownedBy(
  owner: Owner,
): (row: ExpressionBuilder<Schema, "memories">) => ExpressionWrapper<Schema, "memories", SqlBool> {
  return (row) => row.and(owner);
}

export async function holdMemories(
  queries: Queries,
  run: RunRecord,
  stepId: string,
  values: JsonObject,
): Promise<void> {
  const owner = ownerOf(run, stepId);
  await putMemories(
    queries,
    Object.entries(values).map(([key, value]) => ({
      ...owner,
      key: indexKey(key),
      value: JSON.stringify(value),
    })),
  );
}

export async function forget(queries: Queries, run: RunRecord, stepId: string): Promise<void> {
  await queries
    .deleteFrom("memories")
    .where(ownedBy(ownerOf(run, stepId)))
    .execute();
}

const heldBy = prepared((queries, { rootId }: { rootId: number }) =>
  queries.selectFrom("memories").selectAll().where("heldFor", "=", rootId),
);

export async function keepMemories(queries: Queries, rootId: number): Promise<void> {
  const { rows: held } = await heldBy(queries, { rootId });
  if (held.length === 0) return;
  await queries.deleteFrom("memories").where("heldFor", "=", rootId).execute();
  const memories = held.map((memory) => ({ ...memory, heldFor: kept }));
  await putMemories(
    queries,
    memories.filter(({ value }) => value !== "null"),
  );
  for (const { key, value, ...owner } of memories) {
    if (value === "null")
      await queries.deleteFrom("memories").where(ownedBy(owner)).where("key", "=", key).execute();
  }
}

export async function recall(
  queries: Queries,
  run: RunRecord,
  stepId: string,
  keys: string[],
): Promise<JsonObject> {
  const found: [string, string][] = [];
  const asked = new Map(keys.map((key) => [indexKey(key), key]));
  for (const group of inGroups([...asked.keys()])) {
    const rows = await queries
      .selectFrom("memories")
      .select(["key", "value"])
      .where(ownedBy({ ...ownerOf(run, stepId), heldFor: kept }))
      .where("key", "in", group)
      .execute();
    for (const { key, value } of rows) found.push([asked.get(key) ?? key, value]);
  }
  return Object.fromEntries(found.map(([key, value]) => [key, JSON.parse(value)]));
}

async function putMemories(queries: Queries, memories: Schema["memories"][]): Promise<void> {
  for (const group of inGroups(memories)) {
    await queries
      .insertInto("memories")
      .values(group)
      .onConflict((conflict) =>
        conflict
          .columns(["heldFor", "pipelineId", "environment", "stepId", "key"])
          .doUpdateSet(({ ref }) => ({ value: ref("excluded.value") })),
      )
      .execute();
  }
}
