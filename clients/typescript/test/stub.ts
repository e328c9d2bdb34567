import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { type Options, Paidup } from "@paidup/client";

export const key = "a-key-that-no-error-may-hold";

export type Asked = { request: IncomingMessage; body: Buffer; response: ServerResponse };
export type Reply = (asked: Asked) => void;

export const json =
  (status: number, body: unknown, headers: Record<string, string> = {}): Reply =>
  ({ response }) =>
    response.writeHead(status, headers).end(JSON.stringify(body));

export const problem = (status: number, code: string, headers = {}) => json(status, { code, detail: code }, headers);
export const hangUp: Reply = ({ request }) => request.socket.destroy();
export const silence: Reply = () => {};

export const entitlements = (version: number, pro: boolean, subject = "org") => ({
  subject,
  version,
  plans: [],
  features: { pro: { granted: pro } },
});
export const answer = (version: number, pro: boolean, subject = "org") =>
  json(200, entitlements(version, pro, subject), { ETag: `"${version}-${pro}"` });

/** A server that gives the replies queued for it, for the failures and races that Paidup cannot be made to produce. */
export async function stub(t: TestContext) {
  const replies: Reply[] = [];
  const asked: Asked[] = [];
  const events = new EventEmitter();
  const server = createServer(async (request, response) => {
    const one = { request, response, body: await buffer(request) };
    asked.push(one);
    (replies.shift() ?? problem(418, "nothing_queued"))(one);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    asked,
    queue: (...more: Reply[]) => replies.push(...more),
    /** Resolves with the next request, which the test then answers. */
    async hold(): Promise<Asked> {
      replies.push((one) => events.emit("held", one));
      return (await once(events, "held"))[0];
    },
    /** No timeout passes unless a test asks for one. */
    client: (options: Partial<Options> = {}) =>
      new Paidup({ url, key, retries: 0, timeout: 60_000, checkTimeout: 60_000, ...options }),
  };
}
