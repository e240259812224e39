import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const SECRET = 's3cr3t-path';

/** A webhook or heartbeat on loopback. Set `answer` to make it fail. */
export async function startReceiver() {
  const receiver = {
    url: '',
    requests: [] as { method?: string; url?: string; body: any }[],
    /** The bodies that it answered with success. */
    taken: [] as any[],
    answer: (response: ServerResponse): unknown => response.end('ok'),
  };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request).catch(() => '')) || 'null');
    receiver.requests.push({ method: request.method, url: request.url, body });
    receiver.answer(response);
    if (response.writableEnded && response.statusCode === 200) receiver.taken.push(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${SECRET}`;
  return receiver;
}

export const withStatus = (status: number) => (response: ServerResponse) =>
  response.writeHead(status).end();
