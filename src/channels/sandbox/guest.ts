/** The one way out of the sandbox. `request` is JSON, a list that starts with a verb; `payload` is long text. */
type Ask = (request: string, payload: string) => unknown;

/** Runs a script's function on the current message. */
type Call = (script: (message: unknown) => unknown) => void;

/**
 * Sets up what a script sees. This function runs inside QuickJS, from its own source text, so it can
 * use nothing from outside its body. `bigMark` starts a string that stands for a BigInt.
 */
export function setUpGuest(host: Ask, bigMark: string): Call {
  const { parse, stringify } = JSON;
  const bigIntegers = new RegExp(`"${bigMark}(-?\\d+)"`, "g");
  let wroteBigInteger = false;

  function toJson(...parts: Parameters<typeof stringify>): string {
    wroteBigInteger = false;
    const json = stringify(...parts);
    return wroteBigInteger ? json.replace(bigIntegers, "$1") : json;
  }

  function markBigInteger(this: bigint): string {
    wroteBigInteger = true;
    return bigMark + this;
  }

  function reviveBigInteger(_key: string, value: unknown): unknown {
    return typeof value === "string" && value.startsWith(bigMark)
      ? BigInt(value.slice(bigMark.length))
      : value;
  }

  function ask(...request: unknown[]): unknown {
    wroteBigInteger = false;
    const json = stringify(request);
    return send(wroteBigInteger ? json.replace(bigIntegers, '"$1"') : json);
  }

  /** Errors are made here and not by the host, so that their stack has the script's line. */
  function send(request: string, payload = ""): unknown {
    const answer = host(request, payload);
    if (typeof answer !== "object" || answer === null) return answer;
    if ("fault" in answer && "text" in answer) throw Object.assign(new Error(String(answer.text)), answer);
    return "value" in answer ? answer.value : undefined;
  }

  /** An HL7 message or segment. The reader itself stays with the host, which knows each by number. */
  class Hl7Part {
    readonly part: number;
    readonly name: string | undefined;

    constructor(part: number, name?: string) {
      this.part = part;
      this.name = name;
    }

    toJSON(): string {
      return String(this);
    }
  }

  function toPart(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(toPart);
    const isPart = typeof value === "object" && value !== null && "part" in value && "name" in value;
    return isPart ? new Hl7Part(Number(value.part), value.name ? String(value.name) : undefined) : value;
  }

  const reading = ["get", "getAll", "getRaw", "count", "segments", "addSegment", "clone", "toString"];
  const chaining = ["set", "setRaw", "add", "remove"];
  for (const method of [...reading, ...chaining]) {
    Object.defineProperty(Hl7Part.prototype, method, {
      value(this: Hl7Part, ...values: unknown[]): unknown {
        const sent = values.map((value) => (value instanceof Hl7Part ? { part: value.part } : value));
        const answer = ask("hl7", this.part, method, ...sent);
        return chaining.includes(method) ? this : toPart(answer);
      },
    });
  }

  class ScriptMessage {
    #text: unknown;
    #json: unknown;
    #hl7: unknown;
    changedHeaders: unknown;

    get text(): unknown {
      this.#text ??= ask("text");
      return this.#text;
    }

    get headers(): unknown {
      this.changedHeaders ??= ask("headers");
      return this.changedHeaders;
    }

    json(): unknown {
      if (this.#json === undefined) {
        const answer = send('["json"]');
        this.#json = Array.isArray(answer) ? parse(answer[0], reviveBigInteger) : parse(String(answer));
      }
      return this.#json;
    }

    hl7(path?: string): unknown {
      this.#hl7 ??= toPart(ask("open"));
      return path === undefined ? this.#hl7 : ask("hl7", 0, "get", path);
    }

    toJSON(): unknown {
      return this.text;
    }

    /** What has become of `json()`. When that is among the results too, the message stands for the original. */
    static jsonOf(message: ScriptMessage, results: unknown[]): string {
      const json = message.#json;
      return typeof json === "object" && json !== null && !results.includes(json) ? stringify(json) : "";
    }
  }

  function describe(value: unknown): string {
    if (typeof value !== "object" || value instanceof Error || value instanceof Hl7Part) return String(value);
    try {
      return toJson(value);
    } catch {
      return String(value);
    }
  }

  function emit(result: unknown, results: unknown[]): void {
    if (result === null) return;
    if (result instanceof ScriptMessage) send('["emit-message"]', ScriptMessage.jsonOf(result, results));
    else if (result instanceof Hl7Part) ask("emit-hl7", result.part);
    // A payload crosses as a C string, which would end at a NUL.
    else if (typeof result === "string" && result.includes("\0")) ask("emit-text", result);
    else if (typeof result === "string") send('["emit-text"]', result);
    else if (result instanceof Promise || result instanceof Map || result instanceof Set)
      ask("refuse", "kind");
    else if (result === undefined) ask("refuse", "nothing");
    else if (typeof result === "function" || typeof result === "symbol") ask("refuse", "kind");
    else send('["emit-text"]', toJson(result));
  }

  const log = (...values: unknown[]): void =>
    void ask("log", values.map(describe).join(" ").slice(0, 10_000));
  Object.assign(BigInt.prototype, { toJSON: markBigInteger });
  Object.assign(JSON, { stringify: toJson });
  Object.assign(globalThis, {
    console: { log, info: log, warn: log, error: log, debug: log },
    lookup(table: unknown, key: unknown, ...fallback: unknown[]): unknown {
      return ask("lookup", String(table), String(key), fallback.length > 0) ?? fallback[0];
    },
  });

  return (script) => {
    const message = new ScriptMessage();
    const result = script(message);
    const results = Array.isArray(result) ? result : [result];
    for (const each of results) emit(each, results);
    if (message.changedHeaders) ask("set-headers", message.changedHeaders);
  };
}
