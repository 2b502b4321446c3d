// What a script made of `message.json()`, written back with the numbers that it left alone as they were.
import { isJsonObject, type Json } from "../../json.ts";
import { jsonTokens } from "../../json-text.ts";

/**
 * Null when both texts hold the same value. `given` is what the script read and `left` what became of it; in
 * both, a string that starts with `mark` stands for the number that follows.
 */
export function changedJson(given: string, left: string, mark: string): string | null {
  if (left === given) return null;
  const value: Json = JSON.parse(left);
  const [before, after] = [JSON.stringify(JSON.parse(given)), JSON.stringify(value)];
  if (after === before) return null;
  const written =
    before === given
      ? after
      : JSON.stringify(withNumbersOf(JSON.parse(markNumbers(given, mark)), value, mark));
  return written.replace(new RegExp(`"${mark}([\\d.eE+-]+)"`, "g"), "$1");
}

/** Marks those that a double would write otherwise, such as `1.10`. */
function markNumbers(text: string, mark: string): string {
  let marked = "";
  for (const [, token] of jsonTokens(text)) {
    marked += /^-?\d/.test(token) && token !== String(Number(token)) ? `"${mark}${token}"` : token;
  }
  return marked;
}

function withNumbersOf(original: Json | undefined, value: Json, mark: string): Json {
  if (Array.isArray(original) && Array.isArray(value)) {
    return value.map((item, index) => withNumbersOf(original[index], item, mark));
  }
  if (isJsonObject(original) && isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withNumbersOf(original[key], item, mark)]),
    );
  }
  const isMarked = typeof original === "string" && original.startsWith(mark);
  return isMarked && Number(original.slice(mark.length)) === value ? original : value;
}
