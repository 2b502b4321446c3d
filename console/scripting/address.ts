export interface ScriptingAddress {
  /** A name, or project/name. */
  channel?: string;
  node?: string;
  tab?: "queue";
  /** The sample: the id of a queued or logged message. */
  message?: string;
}

export function readScriptingAddress(given: Record<string, string | undefined>): ScriptingAddress {
  const { channel, node, message = "" } = given;
  const tab = given.tab === "queue" ? given.tab : undefined;
  return { channel, node, tab, message: /^[1-9]\d*$/.test(message) ? message : undefined };
}
