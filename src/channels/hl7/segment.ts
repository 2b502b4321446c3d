import { ContentError } from "../content/content-error.ts";
import { decode, encode } from "../content/encoding.ts";
import { toBytes, toRaw } from "./charset.ts";
import { type Hl7Path, parseHl7Path } from "./path.ts";
import { readValue, type Syntax, writeValue } from "./syntax.ts";

/** A list fills the parts one level down: a field's components, or a component's subcomponents. */
export type Hl7Value = string | number | null | readonly Hl7Value[];

type FieldPath = Hl7Path & { field: number };
type Step = [separator: string, index: number];

/** One line of a message. Its paths may leave the name out: `5.1` for `OBX-5.1`. */
export class Segment {
  /** The line as it came, without its end. */
  raw: string;
  /** What follows it: CR, LF or CRLF, with any blank lines. */
  end: string;
  readonly #syntax: Syntax;
  readonly #onChange: (() => void) | undefined;

  constructor(raw: string, end: string, syntax: Syntax, onChange?: () => void) {
    this.raw = raw;
    this.end = end;
    this.#syntax = syntax;
    this.#onChange = onChange;
  }

  /** Empty for a line that is no segment, such as the rest of a text with a bare line break. */
  get name(): string {
    const isNamed =
      /^[A-Z][A-Z\d]{2}/.test(this.raw) && [undefined, this.#syntax.field].includes(this.raw[3]);
    return isNamed ? this.raw.slice(0, 3) : "";
  }

  get(path: string): string {
    const at = this.#locate(path);
    const raw = this.#read({ ...at, repetition: at.repetition ?? 1 });
    return this.#isDelimiters(at) ? raw : readValue(raw, this.#syntax, label(at));
  }

  /** The value in each repetition. */
  getAll(path: string): string[] {
    return this.rawValues(this.#locate(path)).map((raw) => readValue(raw, this.#syntax, path));
  }

  rawValues(at: FieldPath): string[] {
    if (at.repetition || this.#isDelimiters(at)) return [this.#read(at)];
    const within = this.#steps(at).slice(2);
    return this.#repetitions(at).map((repetition) => pick(repetition, within));
  }

  /** With its delimiters and escapes, and a field with all its repetitions: for `setRaw`. */
  getRaw(path: string): string {
    const at = this.#locate(path);
    return decode(toBytes(this.#read(at)), this.#syntax.encoding, label(at));
  }

  count(path: string): number {
    return this.#repetitions(this.#locate(path)).length;
  }

  set(path: string, value: Hl7Value): this {
    const at = this.#locate(path);
    const { component, subcomponent } = this.#syntax;
    const below = [component, subcomponent].slice(at.subcomponent ? 2 : at.component ? 1 : 0);
    return this.#write(at, this.#join(value, below, label(at)));
  }

  setRaw(path: string, text: string): this {
    const at = this.#locate(path);
    const { encoding } = this.#syntax;
    const outer = ["\r", "\n", ...this.#steps(at).map(([separator]) => separator)];
    if (outer.some((separator) => text.includes(separator))) {
      throw new ContentError(
        "hl7-value",
        `The raw text would spill out of ${label(at)}. Use set, which escapes.`,
      );
    }
    return this.#write(at, toRaw(encode(text, encoding, label(at)), encoding));
  }

  /** Adds a repetition to a field. */
  add(path: string, value: Hl7Value): this {
    const { field } = this.#locate(path);
    return this.set(`${field}[${this.count(path) + 1}]`, value);
  }

  /** Takes a repetition out. Anything else is emptied, so that what follows keeps its number. */
  remove(path: string): this {
    const at = this.#locate(path);
    if (!at.repetition || at.component) return this.#write(at, "");
    const kept = this.#repetitions(at).toSpliced(at.repetition - 1, 1);
    return this.#write({ ...at, repetition: undefined }, kept.join(this.#syntax.repetition));
  }

  #locate(path: string): FieldPath {
    const at = parseHl7Path(/^\d/.test(path) ? `${this.name}-${path}` : path);
    if (at.field && at.segment === this.name) return { ...at, field: at.field };
    throw new ContentError("hl7-path", "The path must name a field of its segment, as PID-5 does.", path);
  }

  #isDelimiters(at: FieldPath): boolean {
    return at.segment === "MSH" && at.field <= 2;
  }

  #steps(at: FieldPath): Step[] {
    const { field, repetition, component, subcomponent } = this.#syntax;
    // MSH-1 is the first separator itself, so the fields of MSH sit one place early.
    const steps: Step[] = [[field, at.segment === "MSH" ? at.field - 1 : at.field]];
    if (at.repetition || at.component) steps.push([repetition, (at.repetition ?? 1) - 1]);
    if (at.component) steps.push([component, at.component - 1]);
    if (at.subcomponent) steps.push([subcomponent, at.subcomponent - 1]);
    return steps;
  }

  #read(at: FieldPath): string {
    if (!this.#isDelimiters(at)) return pick(this.raw, this.#steps(at));
    return at.field === 1 ? this.#syntax.field : pick(this.raw, [[this.#syntax.field, 1]]);
  }

  #repetitions(at: FieldPath): string[] {
    const field = pick(this.raw, this.#steps(at).slice(0, 1));
    return field === "" ? [] : field.split(this.#syntax.repetition);
  }

  #write(at: FieldPath, raw: string): this {
    if (this.#isDelimiters(at)) {
      throw new ContentError("hl7-path", "MSH-1 and MSH-2 are the delimiters, and cannot be changed.");
    }
    if (this.#read(at) === raw) return this;
    const changed = put(this.raw, this.#steps(at), raw);
    const { encoding } = this.#syntax;
    if (encoding !== "utf-8" && toRaw(toBytes(changed), encoding) !== changed) {
      throw new ContentError(
        "encoding",
        `${label(at)} cannot be set: half of a ${encoding} character would swallow the delimiter before it. Check the source's \`encoding\`.`,
      );
    }
    this.raw = changed;
    this.#onChange?.();
    return this;
  }

  #join(value: Hl7Value, [separator, ...deeper]: string[], subject: string): string {
    if (value === null) return "";
    if (typeof value !== "object") return writeValue(String(value), this.#syntax, subject);
    if (separator && Array.isArray(value)) {
      return value.map((part) => this.#join(part, deeper, subject)).join(separator);
    }
    throw new ContentError("hl7-value", `${subject} takes a text, a number, or a list of its parts.`);
  }
}

function label(at: FieldPath): string {
  return `${at.segment}-${at.field}`;
}

function pick(raw: string, steps: Step[]): string {
  return steps.reduce((text, [separator, index]) => text.split(separator, index + 1)[index] ?? "", raw);
}

function put(raw: string, [step, ...deeper]: Step[], value: string): string {
  if (!step) return value;
  const [separator, index] = step;
  const parts = raw.split(separator);
  parts[index] = put(parts[index] ?? "", deeper, value);
  return parts.join(separator);
}
