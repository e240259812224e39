import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { errorMessage } from '../../system/errors';
import { HttpError, request } from '../../system/http';
import type { FleetMirror } from '../monitor/mirror';
import { serialise } from '../wording/json';
import { HEADINGS, messageText } from '../wording/messages';
import { tellChannel, type TellingOptions } from './channel';
import { Rejection, type Channel } from './outbox';

/** The statuses that blame the message, and not the receiver. */
const REJECTIONS = [400, 413, 422];

/** Starts to tell a webhook. `address` must have passed `whyBadAddress`. */
export function tellWebhook(
  mirror: FleetMirror,
  address: string,
  options: TellingOptions,
): { dispose(): void } {
  const url = new URL(address);
  const webhook: Channel = {
    label: 'The webhook',
    identity: url.href,
    deliver: (json) =>
      request(url, json).catch((error: unknown) => {
        const isRejection = error instanceof HttpError && REJECTIONS.includes(error.status);
        throw isRejection ? new Rejection(error.message) : error;
      }),
  };
  return tellChannel(mirror, webhook, options);
}

/** Posts one message now. If that fails it throws a sentence, which does not hold the address. */
export async function testWebhook(address: string): Promise<void> {
  const message = {
    id: randomUUID(),
    text: messageText(hostname(), HEADINGS.test, []),
    events: [],
  };
  await request(new URL(address), serialise(message)).catch((error: unknown) => {
    throw new Error(`The webhook was not told: ${errorMessage(error)}.`);
  });
}
