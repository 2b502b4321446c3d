import { z } from "zod";
import type { Store } from "../../../database/store.ts";
import { type Call, holds, operationsUsing, requirePermission } from "../../../operation.ts";
import { Refusal } from "../../../refusal.ts";
import { findChannel } from "../../../workspace/channels/catalog.ts";
import type { Workspace } from "../../../workspace/workspace.ts";
import type { Message } from "../../content/message.ts";
import { type Located, locate, unknownEntry } from "../describe.ts";
import { everyMatch } from "../page.ts";
import { type Places, readPlaces } from "../places.ts";
import { byNode, carryOut } from "../resubmit/carry-out.ts";
import { changedFields, typedMessage } from "../resubmit/edit.ts";
import { messageFor, planResubmission } from "../resubmit/plan.ts";
import { findWaiting } from "../resubmit/waiting.ts";
import { findMatches } from "../search.ts";
import { refuseIgnored, select, withoutWords } from "../selection.ts";
import { readMessage } from "../stored.ts";
import { resubmissionSchema } from "../views.ts";
import { entryId } from "./inputs.ts";

interface Services extends Store {
  workspace: Workspace;
}
type Context = Call & Services;

const mostEntriesAudited = 100;

const inputSchema = z
  .strictObject({
    ids: z.array(entryId).min(1).max(10_000).optional().describe("These entries"),
    search: z.string().optional().describe("Or every entry that this search matches"),
    upTo: z.number().int().min(0).optional().describe("With search: the value from the answer that counted"),
    node: z
      .string()
      .optional()
      .describe("A node of the same channel. By default, where each entry was logged"),
    text: z.string().optional().describe("With one id: the content to send instead. Needs messages.reveal"),
    confirm: z.boolean().default(false).describe("Without it, the answer only counts"),
  })
  .refine(({ search, ids }) => (search === undefined) !== (ids === undefined), "Give either ids or search")
  .refine(({ text, ids }) => text === undefined || ids?.length === 1, "Give text with exactly one id");
type Input = z.output<typeof inputSchema>;

interface Chosen {
  entries: AsyncIterable<Located> | Located[];
  upTo: number;
  edit?: { message: Message; fields: string[] };
}

async function byIds(context: Context, places: Places, ids: number[], input: Input): Promise<Chosen> {
  const entries = await locate(context.database.queries, places, ids);
  const found = new Set(entries.map(({ entry }) => entry.id));
  const missing = ids.find((id) => !found.has(id));
  if (missing !== undefined) throw unknownEntry(missing);
  for (const { place } of entries) requirePermission(context.caller, "messages.resubmit", place.project);
  const [first] = entries.filter(({ entry }) => entry.messageId !== null);
  if (!first) {
    const message = `Entry ${ids[0]} holds no message, so there is nothing to resubmit. Choose one that has content.`;
    throw new Refusal("conflict", "no-message", message);
  }
  const edit = input.text === undefined ? undefined : await edited(context, first, input.text, input.node);
  return { entries, upTo: Math.max(...ids), edit };
}

async function edited(
  { database: { queries }, caller }: Context,
  located: Located,
  text: string,
  node: string | undefined,
): Promise<Chosen["edit"]> {
  const { project, channel } = located.place;
  requirePermission(caller, "messages.reveal", project);
  const original = await readMessage(queries, messageFor(located, node));
  if (!original) throw unknownEntry(located.entry.id);
  const { definition } = await findChannel(queries, `${project}/${channel}`, "all");
  const message = typedMessage(original, text, definition.limits.messageBytes);
  return { message, fields: await changedFields(original, message) };
}

async function bySearch(context: Context, places: Places, { search = "", upTo }: Input): Promise<Chosen> {
  const selection = await select(context.database.queries, places, search);
  refuseIgnored(selection);
  const allowed = selection.places.filter(({ project }) =>
    holds(context.caller, "messages.resubmit", project),
  );
  const matches = await findMatches(context, { ...selection, places: allowed });
  return { entries: everyMatch(context.database, places, matches, upTo), upTo: upTo ?? matches.horizon };
}

export const resubmitOperation = operationsUsing<Services>()({
  name: "messages.resubmit",
  route: "POST /messages/resubmit",
  summary: "Put logged messages on a queue again, oldest first, or only count them",
  permission: "messages.resubmit",
  input: inputSchema,
  output: resubmissionSchema,
  async handle(input, context) {
    const { database, dataFolder, workspace, caller } = context;
    const { ids, search, node, confirm } = input;
    const places = await readPlaces(database.queries, caller.projectsWith("messages.view"));
    const { entries, upTo, edit } = await (ids
      ? byIds(context, places, ids, input)
      : bySearch(context, places, input));
    const request = { places, node, environment: workspace.environment, edited: edit?.message };
    const placings = await planResubmission(database.queries, entries, request);
    const groups = [...byNode(placings)];
    const nodes = await Promise.all(
      groups.map(async ([to, own]) => ({
        project: to.project,
        channel: to.channel,
        node: to.node,
        messages: own.length,
        waiting: (await findWaiting(database.queries, to, own, edit !== undefined)).size,
      })),
    );

    if (confirm && placings.length > 0) {
      await dataFolder.requireRoom();
      await database.write(async (transaction) => {
        await carryOut(transaction, placings, { by: caller.name, edited: edit?.message });
        for (const [to, own] of groups) {
          const after = {
            messages: own.length,
            entries: own.slice(0, mostEntriesAudited).map(({ entryId }) => entryId),
            ...(search !== undefined && { search: withoutWords(search) }),
            ...(edit && { edited: edit.fields }),
          };
          await context.audit(
            { subject: `${to.channel}/${to.node}`, project: to.project, after },
            transaction,
          );
        }
      });
    }
    return {
      messages: new Set(placings.map(({ messageId }) => messageId)).size,
      nodes,
      upTo,
      done: confirm,
    };
  },
});
