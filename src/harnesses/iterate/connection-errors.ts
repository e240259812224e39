/** Plain words for what Node, OpenSSL and ws say when a connection cannot be made. */

import { errorCode } from '../../system/errors';

/** Each is tried on the error's code followed by its message, and the first that fits is used. */
const EXPLANATIONS: readonly (readonly [RegExp, string])[] = [
  [/^ECONNREFUSED/, 'nothing is listening at that address'],
  [/^(ENOTFOUND|EAI_)/, 'its host name could not be looked up'],
  [/^E(HOST|NET)(UNREACH|DOWN)|^EADDRNOTAVAIL/, 'there is no network route to it'],
  [/^ETIMEDOUT|handshake has timed out/, 'the server did not answer'],
  [/^(ECONNRESET|EPIPE)/, 'the server hung up'],
  [/^CERT_HAS_EXPIRED/, 'its certificate has expired'],
  [/^CERT_NOT_YET_VALID/, "its certificate is not valid yet, by this machine's clock"],
  [/^ERR_TLS_CERT_ALTNAME_INVALID/, 'its certificate is for another host name'],
  [/^\w*(SELF_SIGNED|UNABLE_TO_|CERT_|INVALID_CA)/, 'its certificate is not trusted'],
  [/wrong version number|packet length too long/, 'the server does not speak https on that port'],
  [/^(EPROTO|ERR_SSL|ERR_TLS|ERR_OSSL)/, 'no secure connection could be agreed with the server'],
  [/^HPE_/, 'what answers there is not a web server'],
];

export function explainConnectionError(error: Error): string {
  const code = errorCode(error);
  const text = `${typeof code === 'string' ? code : ''} ${error.message}`.trim();
  const status = /^Unexpected server response: (\d+)/.exec(text)?.[1];
  if (status !== undefined) return `${explainStatus(Number(status))} (HTTP ${status})`;
  return EXPLANATIONS.find(([pattern]) => pattern.test(text))?.[1] ?? text;
}

/**
 * Explains a failed handshake. No credential is sent with it, so a refusal is never about the
 * token.
 */
function explainStatus(status: number): string {
  if (status >= 500 || status === 429) return 'the server is not available';
  if (status === 401 || status === 403) return 'the server, or a proxy before it, denies access';
  if (status >= 300 && status < 400) return 'the server redirects to another address';
  return 'no iterate deployment answers at that address';
}
