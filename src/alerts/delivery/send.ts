import type { SendMailOptions } from "nodemailer";
import type { z } from "zod";
import { retryAfterMs } from "../../connections/http/content.ts";
import { postJson } from "../../connections/http/post-json.ts";
import { parseSettings } from "../../connections/settings.ts";
import { messageIdFor, sendMail } from "../../connections/smtp.ts";
import type { Database } from "../../database/database.ts";
import { FaultError } from "../../fault.ts";
import type { Json } from "../../json.ts";
import { Refusal } from "../../refusal.ts";
import { alertEmailSchema, alertWebhookSchema } from "../../workspace/alert-rules.ts";
import { readProject } from "../../workspace/catalog.ts";
import { smtpConnectionSchema } from "../../workspace/connection.ts";
import { resolveValue } from "../../workspace/expressions/evaluate.ts";
import { Redactor } from "../../workspace/redactor.ts";
import { readSecrets } from "../../workspace/secrets.ts";
import { mapAt } from "../../workspace/validation/written-values.ts";
import type { Message } from "./message.ts";
import type { Receiver } from "./receiver.ts";

export interface Sender {
  database: Database;
  workspace: { folder: string; environment: string | null };
}

/** Why a message did not arrive, with no secret in it. */
export interface Setback {
  problem: string;
  retryAfterMs?: number;
  /** The same message would be refused for ever. */
  isTooLarge?: boolean;
}

export const sendTimeoutMs = 15_000;

/** One try. Gives null when the receiver has taken the message. */
export async function send(
  { database, workspace }: Sender,
  receiver: Receiver,
  message: Message,
  stop: AbortSignal,
): Promise<Setback | null> {
  let redactor = new Redactor([]);
  const timeout = AbortSignal.timeout(sendTimeoutMs);
  const signal = AbortSignal.any([stop, timeout]);
  try {
    const secrets = await readSecrets(workspace.folder);
    redactor = new Redactor(Object.values(secrets));
    const { vars, connections } = await readProject(database.queries, message.project, workspace.environment);
    const resolve = (settings: Json = {}): Json => resolveValue(settings, { vars, secrets });
    if (receiver.kind === "webhook") {
      await post(checked(alertWebhookSchema, resolve(receiver.settings)), message, signal);
    } else {
      const { connection, to } = checked(alertEmailSchema, resolve(receiver.settings));
      if (!Object.hasOwn(connections, connection)) {
        throw new FaultError(
          "unknown-connection",
          `The server's environment has no connection ${connection}.`,
        );
      }
      const server = mapAt(resolve(connections[connection]), []);
      const { url, from } = parseSettings(connection, smtpConnectionSchema, server);
      const { refusals } = await sendMail(connection, url, { from, to, signal, ...asMail(message, from) });
      // An alert that some have got is not sent again for the rest, but a test is there to find such faults.
      if (refusals.length > 0 && message.alerts.length === 0) {
        throw new FaultError("mail-refused", `The mail server refused ${refusals.join(", ")}.`);
      }
    }
    return null;
  } catch (error) {
    if (timeout.aborted) return { problem: `It did not answer within ${sendTimeoutMs / 1000}s.` };
    if (!(error instanceof FaultError || error instanceof Refusal)) throw error;
    const extras = error instanceof FaultError ? error.extras : {};
    const problem = redactor.text(error.message).slice(0, 500);
    return { problem, retryAfterMs: extras.retryAfterMs, isTooLarge: error.code === "too-large" };
  }
}

/** Once its secrets are in place. Their values stay out of the message. */
function checked<T>(schema: z.ZodType<T>, settings: Json): T {
  const { data, error } = schema.safeParse(settings);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new FaultError("invalid-value", `${problems.join(". ")}.`);
}

function asMail({ key, subject, lines }: Message, from: string): SendMailOptions {
  return {
    subject,
    text: [subject, "", ...lines, ""].join("\n"),
    messageId: messageIdFor(key, from),
    // Keeps out-of-office replies away.
    headers: { "Auto-Submitted": "auto-generated" },
  };
}

/** In chat, `<…>` and `@name` would make links and call people. */
function asChatText(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("@", "@\u200b");
}

async function post(
  webhook: z.output<typeof alertWebhookSchema>,
  { key, project, subject, lines, alerts }: Message,
  signal: AbortSignal,
): Promise<void> {
  const url = new URL(webhook.url);
  const own = Object.entries(webhook.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const headers = { "idempotency-key": key, ...Object.fromEntries(own) };
  const body = { text: asChatText([subject, ...lines].join("\n")), key, project, alerts };
  const answer = await postJson({ url, called: "the webhook", headers, body }, signal);
  if (answer.status >= 200 && answer.status < 300) return;
  const hint = answer.status < 400 ? " Redirects are not followed: give the address that it leads to." : "";
  throw new FaultError(
    answer.status === 413 ? "too-large" : "http-status",
    `The webhook answered with status ${answer.status}.${hint}`,
    {
      retryAfterMs: retryAfterMs(answer.headers["retry-after"], Date.now()),
    },
  );
}
