import { z } from "zod";
import { readTls } from "../../connections/tls.ts";
import { controlIdOf } from "../hl7/acknowledgement.ts";
import { toFrame } from "../hl7/mllp.ts";
import { MessageError, Unreachable } from "../node-type.ts";
import { defineDestination } from "./define.ts";
import { Receiver } from "./mllp-destination/receiver.ts";
import { withDeadline } from "./network/deadline.ts";
import { portKey, timeoutKey, tlsKeys } from "./network/keys.ts";
import { oneAtATime } from "./one-at-a-time.ts";

const maxRetries = 10;

export const mllpDestination = defineDestination({
  name: "mllp",
  summary: "Sends HL7 v2 messages over MLLP, one at a time, and waits for each to be acknowledged.",
  example: "- id: forward\n  destination: mllp\n  host: warehouse.example.com\n  port: 2575\n  tls: true",
  config: z.strictObject({
    host: z.string().min(1).default("127.0.0.1").describe("The receiver's name or address."),
    port: portKey.describe("The receiver's port."),
    tls: z
      .union([z.boolean(), tlsKeys.partial()])
      .default(false)
      .describe(
        "`true`, or a private `ca` to trust and a `cert` and `key` to show, each a PEM file or its text.",
      ),
    timeout: timeoutKey,
  }),
  fields: { tls: { secrets: true } },

  async open({ host, port, tls, timeout }, context) {
    const secure = tls ? await readTls(tls === true ? {} : tls, context.project.folder) : undefined;
    const receiver = new Receiver(host, port, secure);
    let retried = { key: "", times: 0 };

    return oneAtATime(
      async ({ message: { body, encoding }, key }) => {
        const outgoing = { controlId: controlIdOf(body, encoding), frame: toFrame(body), encoding };
        const { verdict, code, detail } = await withDeadline(timeout, context.signal, (signal) =>
          receiver.send(outgoing, signal),
        );
        if (verdict === "delivered") return;
        const answered = `${receiver.name} answered ${code}`;
        if (verdict === "rejected") throw new MessageError("rejected", `${answered}.`, detail);
        retried = { key, times: retried.key === key ? retried.times + 1 : 1 };
        if (retried.times <= maxRetries) throw new Unreachable(`${answered}, which asks for another try.`);
        retried.times = 0;
        throw new MessageError("rejected", `${answered}, also to ${maxRetries} more tries.`, detail);
      },
      () => receiver.close(),
    );
  },
});
