/** The approvals and questions that a web host has open, and the call that answers one. */

import { on } from 'node:events';
import { WebSocket } from 'ws';
import { asObject, asString, parseObject, type JsonObject } from '../../system/json';
import { Declined, postToHost, unexpectedReply } from './host-api';

/** A host announces all its open requests on connecting, and does not mark the last. */
const ANNOUNCE_TIMEOUT_MS = 5000;

export interface HostRequest {
  /** The host takes one response under this id, and no other request has it. */
  rpcId: string;
  payload: JsonObject;
}

/** Returns the first open request that `matches`. Throws if the host announces none. */
export async function findRequest(
  address: string,
  matches: (payload: JsonObject) => boolean,
): Promise<HostRequest> {
  const socket = new WebSocket(`ws://${address}/api/events.mux`);
  const signal = AbortSignal.timeout(ANNOUNCE_TIMEOUT_MS);
  // Ending a socket that is still connecting raises an error, after the loop has stopped listening.
  socket.on('error', () => undefined);
  try {
    for await (const [data] of on(socket, 'message', { signal, close: ['close'] })) {
      const frame = parseObject(String(data));
      const [rpcId, payload] = [asString(frame.rpcId), asObject(frame.payload)];
      if (rpcId !== null && matches(payload)) return { rpcId, payload };
    }
    throw new Error('it closed the connection');
  } catch (error) {
    throw signal.aborted ? new Error('it announced no such request') : error;
  } finally {
    socket.terminate();
  }
}

/** Throws `Declined` if the host did nothing, as when the request was answered on its page meanwhile. */
export async function respond(address: string, rpcId: string, value: object): Promise<void> {
  const message = { type: 'client-response', rpcId, result: { ok: true, value } };
  const { status, reply } = await postToHost(address, 'respond', message);
  const { accepted, reason } = reply;
  if (accepted === true) return;
  if (accepted !== false) throw unexpectedReply(status);
  throw new Declined(
    reason === 'not-pending' ? 'the request is no longer open' : (asString(reason) ?? ''),
  );
}
