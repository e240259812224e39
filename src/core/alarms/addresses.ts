/** The addresses of a webhook and a heartbeat. Whoever has one can post to it, so each is a secret. */

/** A sentence on why nothing can be sent to this address, or null. It never repeats the address. */
export function whyBadAddress(address: string): string | null {
  if (!URL.canParse(address) || /\s/.test(address.trim()))
    return 'The address must be one whole URL, such as https://example.com/hook.';
  return ['http:', 'https:'].includes(new URL(address).protocol)
    ? null
    : 'The address must begin with https:// or http://.';
}
