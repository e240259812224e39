/** The addresses of a webhook and a heartbeat. Whoever has one can post to it, so each is a secret. */

import type { Environment } from '../../system/paths';

export const ADDRESS_VARIABLES = {
  webhook: 'FOUNDLING_WEBHOOK',
  heartbeat: 'FOUNDLING_HEARTBEAT',
} as const;

/** The environment for the programs that Foundling starts. */
export function withoutAddresses(env: Environment): Environment {
  const secret: string[] = Object.values(ADDRESS_VARIABLES);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !secret.includes(name)));
}

/** A sentence on why nothing can be sent to this address, or null. It never repeats the address. */
export function whyBadAddress(address: string): string | null {
  if (!URL.canParse(address) || /\s/.test(address.trim()))
    return 'The address must be one whole URL, such as https://example.com/hook.';
  return ['http:', 'https:'].includes(new URL(address).protocol)
    ? null
    : 'The address must begin with https:// or http://.';
}
