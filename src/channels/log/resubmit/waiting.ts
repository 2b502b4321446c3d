// A resubmitted message that its node has yet to handle keeps its place, or the node would handle it twice.
import { listed } from "../../../database/dialects.ts";
import { insertRows } from "../../../database/prepared.ts";
import type { Queries } from "../../../database/schema.ts";
import { Refusal } from "../../../refusal.ts";
import { changeNode, readNode } from "../../runtime/node-row.ts";
import { notFailed, shouldRun } from "../../runtime/state.ts";
import type { Place } from "../places.ts";
import type { Placing } from "./plan.ts";

interface Spot {
  offset: number;
  producedAt: number;
}

/** Where each of these messages first waits for the node, by its id. For an edit, an earlier edit counts too. */
export async function findWaiting(
  queries: Queries,
  { nodeId }: Place,
  placings: Placing[],
  isEdit: boolean,
): Promise<Map<number, Spot>> {
  const { resumeAt, nextOffset } = await readNode(queries, nodeId);
  const ids = placings.map(({ messageId }) => messageId);
  const original = isEdit ? ids[0] : undefined;
  const sought = original === undefined ? ids : [original, ...(await editsOf(queries, original))];
  // By the message alone, so that its index is used and a long queue is not walked.
  const rows = await queries
    .selectFrom("queue")
    .selectAll()
    .where("messageId", "in", listed(sought))
    .execute();
  const waiting = rows
    .filter((row) => row.nodeId === nodeId && row.offset >= resumeAt && row.offset < nextOffset)
    .sort((one, other) => other.offset - one.offset);
  return new Map(
    waiting.map(({ messageId, offset, producedAt }) => [original ?? messageId, { offset, producedAt }]),
  );
}

async function editsOf(queries: Queries, originalId: number): Promise<number[]> {
  const entries = await queries
    .selectFrom("messageLog")
    .select("messageId")
    .where((eb) => eb.and({ originalId, event: "resubmitted" }))
    .execute();
  return entries.flatMap(({ messageId }) => messageId ?? []);
}

/** A node that has failed on one of these tries it again. An edit takes the place of its original. */
export async function resubmitInPlace(
  queries: Queries,
  to: Place,
  spots: Spot[],
  editedId: number | undefined,
): Promise<void> {
  const node = await readNode(queries, to.nodeId);
  const isNext = spots.some(({ offset }) => offset === node.resumeAt);
  if (isNext) await changeNode(queries, node.id, notFailed);
  if (editedId === undefined) return;
  if (shouldRun(node)) {
    const message = `The message still waits at ${to.channel}/${to.node}, which is running and may be handling it. Stop it first.`;
    throw new Refusal("conflict", "node-running", message);
  }
  // A trigger deletes the row that is in the place.
  const rows = spots.map((spot) => ({ ...spot, nodeId: node.id, messageId: editedId }));
  await insertRows(queries, "queue", rows);
  // A receiver that has seen the original's key would take the edit for a repeat.
  const keyShift = node.keyShift + (isNext ? node.nextOffset : 0);
  await changeNode(queries, node.id, { keyShift, epoch: node.epoch + 1 });
}
