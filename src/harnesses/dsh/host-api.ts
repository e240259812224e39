import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { asObject, asString, type JsonObject } from '../../system/json';

const CALL_TIMEOUT_MS = 30_000;

/** The host understood, and said no: nothing was done. */
export class Declined extends Error {}

export interface CallOptions {
  timeoutMs?: number;
  rpcId?: string;
}

/** Makes one call to a 0.1.0 or 0.1.1 web host. */
export async function callHost(
  address: string,
  method: string,
  payload: object,
  { timeoutMs, rpcId = randomUUID() }: CallOptions = {},
): Promise<JsonObject> {
  const message = { type: 'client-request', rpcId, method, payload };
  const { status, reply } = await postToHost(address, method, message, timeoutMs);
  const { ok, value, error } = asObject(reply.result);
  if (ok === true) return asObject(value);
  const { code, message: why } = asObject(error);
  if (ok === false) throw new Declined(asString(why) ?? asString(code) ?? 'no reason given');
  throw unexpectedReply(status);
}

export function unexpectedReply(status: number): Error {
  return new Error(status === 401 ? 'it wants a login' : `it answered HTTP ${status}`);
}

/** `node:http` follows no redirect, and its own agent uses no proxy. A reply that is not JSON is empty. */
export function postToHost(
  address: string,
  path: string,
  message: object,
  timeoutMs = CALL_TIMEOUT_MS,
): Promise<{ status: number; reply: JsonObject }> {
  return new Promise((resolve, reject) => {
    const call = request(`http://${address}/api/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      agent: false,
      signal: AbortSignal.timeout(timeoutMs),
    });
    call.on('error', (error) =>
      reject(error.name === 'AbortError' ? new Error('it did not answer') : error),
    );
    call.on('response', (response) => {
      json(response)
        .catch(() => null)
        .then(
          (reply) => resolve({ status: response.statusCode ?? 0, reply: asObject(reply) }),
          reject,
        );
    });
    call.end(JSON.stringify(message));
  });
}
