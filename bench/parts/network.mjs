import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";

/** Costs a third of what `fetch` does, which matters when the load shares its cores with the server. */
export async function send(url, body, { agent, headers, method = "POST" }) {
  const options = { agent, method, headers: { "content-type": "application/json", ...headers } };
  const [response] = await once(request(url, options).end(body), "response");
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`${url} answered ${response.statusCode}: ${answer}`);
  return answer;
}
