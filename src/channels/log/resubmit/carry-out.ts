import { listed } from "../../../database/dialects.ts";
import type { Transaction } from "../../../database/group-commit.ts";
import { Refusal } from "../../../refusal.ts";
import type { Message } from "../../content/message.ts";
import { enqueue, storeMessages } from "../../queues/enqueue.ts";
import { type Entry, journal } from "../../runtime/journal.ts";
import { channelNotice } from "../../runtime/notices.ts";
import type { Place } from "../places.ts";
import type { Placing } from "./plan.ts";
import { findWaiting, resubmitInPlace } from "./waiting.ts";

export function byNode(placings: Placing[]): Map<Place, Placing[]> {
  const groups = new Map<Place, Placing[]>();
  for (const placing of placings) {
    const group = groups.get(placing.to) ?? [];
    group.push(placing);
    groups.set(placing.to, group);
  }
  return groups;
}

/** All of them or none. `edited` stands for the message of each. */
export async function carryOut(
  transaction: Transaction,
  placings: Placing[],
  { by, edited }: { by: string; edited: Message | undefined },
): Promise<void> {
  const { queries } = transaction;
  const now = Date.now();
  await refuseIfGone(transaction, placings);
  const [first] = placings;
  const [editedId] =
    first && edited
      ? await storeMessages(queries, first.to.channelId, [{ ...first, message: edited }], now)
      : [];
  for (const [to, own] of byNode(placings)) {
    const waiting = await findWaiting(queries, to, own, edited !== undefined);
    const entries = own.map(
      ({ entryId, messageId, correlationId }): Entry => ({
        event: "resubmitted",
        correlationId,
        messageId: editedId ?? messageId,
        originalId: messageId,
        text: `${by} ${edited ? "edited and resubmitted" : "resubmitted"} the message of entry ${entryId}${waiting.has(messageId) ? ", in its place on the queue" : ""}.`,
      }),
    );
    const added = own.flatMap(({ messageId }) => (waiting.has(messageId) ? [] : (editedId ?? messageId)));
    await enqueue(queries, to.nodeId, added, now);
    if (waiting.size > 0) await resubmitInPlace(queries, to, [...waiting.values()], editedId);
    await journal(queries, { id: to.nodeId, channelId: to.channelId }, entries, now);
    transaction.announce(channelNotice({ project: to.project, name: to.channel }));
  }
}

async function refuseIfGone({ queries }: Transaction, placings: Placing[]): Promise<void> {
  const messageIds = [...new Set(placings.map(({ messageId }) => messageId))];
  const nodeIds = [...new Set(placings.map(({ to }) => to.nodeId))];
  const messages = await queries
    .selectFrom("messages")
    .select("id")
    .where("id", "in", listed(messageIds))
    .execute();
  const nodes = await queries
    .selectFrom("nodes")
    .select("id")
    .where("id", "in", listed(nodeIds))
    .where("position", "is not", null)
    .execute();
  if (messages.length === messageIds.length && nodes.length === nodeIds.length) return;
  const message = "A message was pruned, or a node removed, just now. Nothing was resubmitted; try again.";
  throw new Refusal("conflict", "changed-meanwhile", message);
}
