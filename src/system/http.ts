import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Countdown } from './clock';
import { errorCode } from './errors';

export const REQUEST_TIMEOUT_MS = 10_000;

/** The server answered, with a status other than success. */
export class HttpError extends Error {
  constructor(readonly status: number) {
    const isRedirect = status >= 300 && status < 400;
    super(
      `it answered with status ${status}${isRedirect ? ', and redirects are not followed' : ''}`,
    );
  }
}

/**
 * Posts `json`, or else makes a GET, and ignores the answer's body. No error holds any part of the
 * address. `fetch` is avoided because its parser stays in memory, and costs megabytes.
 */
export async function request(url: URL, json?: string): Promise<void> {
  const status = await statusOf(url, json).catch((error: unknown) => {
    const code = String(errorCode(error));
    throw new Error(
      code === 'ABORT_ERR'
        ? `it did not answer within ${REQUEST_TIMEOUT_MS / 1000} s`
        : `it could not be reached (${code})`,
    );
  });
  if (status < 200 || status >= 300) throw new HttpError(status);
}

async function statusOf(url: URL, json: string | undefined): Promise<number> {
  const client = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const timeout = new AbortController();
  const outgoing = client.request(url, {
    method: json === undefined ? 'GET' : 'POST',
    headers: { 'user-agent': 'foundling', ...(json && { 'content-type': 'application/json' }) },
    signal: timeout.signal,
  });
  const countdown = new Countdown(REQUEST_TIMEOUT_MS, () => timeout.abort());
  countdown.start();
  try {
    const [response] = (await once(outgoing.end(json), 'response')) as [IncomingMessage];
    return response.statusCode ?? 0;
  } finally {
    countdown.cancel();
    outgoing.on('error', () => undefined).destroy();
  }
}
