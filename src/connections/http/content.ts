import { isJsonObject, type Json } from "../../json.ts";
import { parseExactly } from "../../json-text.ts";
import type { HttpAnswer } from "./exchange.ts";

/** Text goes as it is, a map as a form when the type says so, and all else as JSON. */
export function encodeBody(body: Json, type: string | undefined): { text: string; type: string } {
  if (typeof body === "string") return { text: body, type: type ?? "text/plain; charset=utf-8" };
  if (isJsonObject(body) && type?.startsWith("application/x-www-form-urlencoded")) {
    const fields = Object.entries(body).flatMap(([name, value]) =>
      [value]
        .flat()
        .map((one): [string, string] => [name, typeof one === "string" ? one : JSON.stringify(one)]),
    );
    return { text: new URLSearchParams(fields).toString(), type };
  }
  return { text: JSON.stringify(body), type: type ?? "application/json" };
}

export async function textOf({ headers, body }: HttpAnswer): Promise<string> {
  const { default: iconv } = await import("iconv-lite");
  const charset = /charset="?([\w-]+)/i.exec(headers["content-type"] ?? "")?.[1] ?? "utf-8";
  return iconv.decode(body, iconv.encodingExists(charset) ? charset : "utf-8");
}

export function claimsJson({ headers }: HttpAnswer): boolean {
  return /^[^;]*[/+]json\s*(;|$)/i.test(headers["content-type"] ?? "");
}

/** Undefined when the text is no JSON. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

/** Reads `Retry-After`, which holds seconds or a date. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isSafeInteger(Math.ceil(ms)) ? Math.max(0, Math.ceil(ms)) : undefined;
}
