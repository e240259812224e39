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

/** Makes one call to a 0.1.0 or 0.1.1 web host. `node:http` follows no redirect, and its own agent uses no proxy. */
export function callHost(
  address: string,
  method: string,
  payload: object,
  { timeoutMs = CALL_TIMEOUT_MS, rpcId = randomUUID() }: CallOptions = {},
): Promise<JsonObject> {
  return new Promise((resolve, reject) => {
    const call = request(`http://${address}/api/${method}`, {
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
        .then((reply) => {
          const { ok, value, error } = asObject(asObject(reply).result);
          const { code, message } = asObject(error);
          if (ok === true) resolve(asObject(value));
          else if (ok === false)
            reject(new Declined(asString(message) ?? asString(code) ?? 'no reason given'));
          else
            reject(
              new Error(
                response.statusCode === 401
                  ? 'it wants a login'
                  : `it answered HTTP ${response.statusCode ?? 0}`,
              ),
            );
        }, reject);
    });
    call.end(JSON.stringify({ type: 'client-request', rpcId, method, payload }));
  });
}
