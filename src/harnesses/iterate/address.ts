const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A deployment's address in the one form by which it is known. Throws if a token must not go there. */
export function normaliseAddress(typed: string): string {
  const text = typed.trim();
  const withScheme = /^[a-z][a-z0-9+.-]*:\/\//i.test(text)
    ? text
    : `${impliedScheme(text)}://${text}`;
  if (!URL.canParse(withScheme)) throw new Error('that is not an address');
  const { protocol, host, hostname, pathname, username, password } = new URL(withScheme);
  if (!/^(http|ws)s?:$/.test(protocol)) throw new Error('the address must begin with https://');
  if (username !== '' || password !== '') throw new Error('the address must not hold a login');
  if (protocol === 'http:' || protocol === 'ws:') {
    if (!LOOPBACK.test(hostname))
      throw new Error(
        'the address must use https://, since a token is sent in the clear only on loopback',
      );
  }
  return `${protocol}//${host}${pathname.replace(/(\/api)?\/*$/, '')}`;
}

/**
 * Returns `http` for loopback, where a server seldom has a certificate and the token stays on this
 * machine.
 */
function impliedScheme(text: string): string {
  if (!URL.canParse(`http://${text}`)) return 'https';
  const { hostname, port } = new URL(`http://${text}`);
  return LOOPBACK.test(hostname) && port !== '443' ? 'http' : 'https';
}

export function socketUrl(address: string): string {
  return `${address.replace(/^http/, 'ws')}/api`;
}
