import { sql } from "kysely";
import type { Queries } from "../../database/schema.ts";
import { isoTime } from "../../time.ts";
import { preview, previewBytes } from "../masking/mask.ts";
import type { Show } from "../masking/show.ts";
import type { NodeRow } from "../schema.ts";
import type { Queue } from "../views.ts";
import { oldestOffset, waitingAt } from "./position.ts";

/** The byte to spare tells masking that there is more. */
const startBytes = previewBytes + 1;

interface PageRequest {
  from: number | undefined;
  limit: number;
  /** Null for no previews. */
  show: Show | null;
}

/** Without `from`, the page has the place where the node resumes as near its middle as the ends allow. */
export async function readQueuePage(
  queries: Queries,
  node: NodeRow,
  { from, limit, show }: PageRequest,
): Promise<Omit<Queue, "running">> {
  const { resumeAt, nextOffset } = node;
  const oldest = await oldestOffset(queries, node);
  const start = Math.max(oldest, from ?? Math.min(resumeAt - Math.floor(limit / 2), nextOffset - limit));
  const end = Math.min(start + limit, nextOffset);
  const rows = await queries
    .selectFrom("queue")
    .innerJoin("messages", "messages.id", "queue.messageId")
    .select(["offset", "messageId", "correlationId", "queue.producedAt", "size", "encoding"])
    .select((show ? sql<Buffer | null>`substr(body, 1, ${sql.lit(startBytes)})` : sql<null>`null`).as("body"))
    .where("nodeId", "=", node.id)
    .where("offset", ">=", start)
    .where("offset", "<", end)
    .orderBy("offset")
    .execute();
  return {
    waiting: waitingAt(node),
    replayable: resumeAt - oldest,
    resumeAt,
    items: rows.map(({ body, encoding, producedAt, ...row }) => ({
      ...row,
      producedAt: isoTime(producedAt),
      preview: show && preview({ body: body ?? Buffer.alloc(0), encoding, headers: {} }, show).text,
    })),
    next: end < nextOffset ? String(end) : null,
  };
}
