import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { normaliseAddress } from '../../../../src/harnesses/iterate/address';
import { TOKEN, deployed } from '../../../support/iterate';
import { World, byName } from '../../../support/world';

describe.each(['A', 'B'] as const)('generation %s', (generation) => {
  async function following() {
    const made = await deployed(generation);
    const agent = made.server.spawn('shop', 'a');
    agent.alive = false;
    await made.poll();
    /** Ordinary polls, which read only what the connection says has changed. */
    const seen = (name = 'a') =>
      expect.poll(async () => (await made.fleet.poll(), byName(made.fleet)[name]));
    return { ...made, agent, seen };
  }

  test('events arrive live, and new agents are picked up', async () => {
    const { server, agent, pass, seen } = await following();
    agent.message('Go.');
    agent.request();
    await seen().toMatchObject({ state: 'streaming' });
    server.spawn('shop', 'b');
    pass(10);
    await seen('b').toBeDefined();
  });

  test('a dropped socket makes agents uncertain, never orphaned, until it is back', async () => {
    const { world, server, fleet, agent, pass, seen } = await following();
    agent.message('Go.');
    await seen().toMatchObject({ queued: 1 });
    server.dropConnections();
    await seen().toMatchObject({ uncertain: true, orphan: null, attention: false });
    expect(fleet.sources()[0].problem).toContain('connection was closed');
    agent.request();
    pass(60);
    await seen().toMatchObject({ uncertain: false, state: 'streaming' });
    agent.answer('Done.');
    world.clock.time += 1;
    await seen().toMatchObject({ state: 'resting' });
  });

  test('a silently dead subscription raises no alarm, and is replaced', async () => {
    const { fleet, agent, pass, seen } = await following();
    agent.message('Go.');
    await seen().toMatchObject({ queued: 1 });
    agent.listeners.clear();
    agent.request();
    pass(35);
    await fleet.settle();
    expect(byName(fleet).a).toMatchObject({ state: 'streaming', orphan: null });
    agent.answer('Done.');
    pass(46);
    await seen().toMatchObject({ state: 'resting' });
    expect(agent.listeners.size).toBe(1);
  });

  test('a long-resting agent loses its subscription, and is still read now and then', async () => {
    const { agent, pass, seen } = await following();
    expect(agent.listeners.size).toBe(1);
    pass(700);
    await seen().toBeDefined();
    await expect.poll(() => agent.listeners.size).toBe(0);
    agent.message('Go.');
    agent.request();
    pass(100);
    await seen().toMatchObject({ state: 'streaming' });
  });

  test('a 5,000-event stream is paged to its end, and its log shows that end', async () => {
    const { world, server, fleet, poll } = await deployed(generation);
    const agent = server.spawn('shop', 'a');
    while (agent.events.length < 5000) {
      agent.message('Go.');
      agent.request();
      agent.answer('Done.', 1000);
    }
    agent.message('The last word.');
    world.clock.time += 60_000;
    const { code, out } = await world.cli('status', '--json', '--iterate', `${server.address}/`);
    expect([code, JSON.parse(out)]).toMatchObject([
      1,
      {
        sources: [{ harness: 'iterate', location: server.address, problem: null }],
        agents: [{ id: 'shop/agents/a', orphan: 'mail', log: null }],
      },
    ]);
    expect(agent.listeners.size).toBe(0);
    await poll();
    expect(await fleet.source(server.address).history.log('shop/agents/a')).toMatchObject({
      text: expect.stringMatching(/user: The last word\.\n$/),
    });
  });

  test('a bad token, and one that expires, are named and never shown', async () => {
    const { world, server, fleet, pass, seen } = await following();
    server.tokens.clear();
    pass(10);
    await seen().toMatchObject({ uncertain: true });
    expect(fleet.sources()[0].problem).toContain('the token is wrong or has expired');
    const { code, out, err } = await world.cli('status', '--json', '--iterate', server.address);
    expect([code, JSON.parse(out).sources[0].problem]).toEqual([
      2,
      expect.stringContaining('token is wrong'),
    ]);
    expect(out + err).not.toContain(TOKEN);
  });

  test('while our message is still queued, a second goes only by force', async () => {
    const { world, server, agent, pass } = await following();
    const sent = () => agent.events.filter(({ payload }) => payload.content === 'Again.').length;
    const revive = (...flags: string[]) =>
      world.cli('revive', 'a', '--message', 'Again.', '--iterate', server.address, ...flags);
    agent.message('Go.');
    pass(60);
    // The server's processor never gets a tick, so nothing covers the message.
    expect([(await revive()).code, sent()]).toEqual([1, 1]);
    world.clock.time += 60_000;
    expect([(await revive()).code, sent()]).toEqual([1, 1]);
    agent.alive = false;
    world.clock.sleep = async (milliseconds) => pass(milliseconds / 1000);
    expect([(await revive('--force')).code, sent()]).toEqual([0, 2]);
  });

  test('a revival whose requests go on failing is not a success', async () => {
    const { world, server, agent, pass } = await following();
    agent.message('Go.');
    pass(60);
    agent.tick = () => {
      const requests = agent.events.filter(({ type }) => type.endsWith('llm-request-requested'));
      if (!agent.alive || requests.length === 3) return;
      agent.request(requests.at(-1)?.offset);
      agent.settle({ status: 'failed', errorMessage: '429 Too Many Requests' });
      if (generation === 'B' && requests.length === 2) agent.append('agent/paused');
    };
    world.clock.sleep = async (milliseconds) => pass(milliseconds / 1000);
    expect(await world.cli('revive', 'a', '--iterate', server.address)).toMatchObject({
      code: 1,
      err: expect.stringContaining('Too Many Requests'),
    });
  });

  test('a revival sends once, and the model answers', async () => {
    const { world, server, agent, pass } = await following();
    agent.message('Go.');
    pass(60);
    world.clock.sleep = async (milliseconds) => pass(milliseconds / 1000);
    expect(
      await world.cli(
        'revive',
        'shop/agents/a',
        '--message',
        'Again.',
        '--iterate',
        server.address,
      ),
    ).toMatchObject({ code: 0 });
    expect(agent.events.filter(({ payload }) => payload.content === 'Again.')).toHaveLength(1);
  });
});

test('a new stream id is folded afresh', async () => {
  const { server, poll } = await deployed('A');
  const agent = server.spawn('shop', 'a', { title: 'Before' });
  expect(Object.keys(await poll())).toEqual(['Before']);
  Object.assign(agent, { events: [], streamId: randomUUID() }).append('agent/summary-updated', {
    title: 'After',
  });
  expect(Object.keys(await poll())).toEqual(['After']);
});

test('another generation is not supported, and says so', async () => {
  const { world, server } = await deployed('A');
  server.spawn('shop', 'a');
  server.rowOf = (slug) => ({ id: slug, slug, mind: true });
  expect(await world.cli('status', '--iterate', server.address)).toMatchObject({
    code: 2,
    err: expect.stringContaining('not supported'),
  });
});

test("the iterate command's login is read afresh, and only for its own address", async () => {
  const { world, server, remote } = await deployed('B');
  server.spawn('shop', 'a');
  server.spawn('other', 'b');
  const save = (osBaseUrl: string, lifeMs: number) => {
    const session = { token: TOKEN, expiresAt: new Date(world.clock.now() + lifeMs).toISOString() };
    mkdirSync(join(world.home, '.config/iterate'), { recursive: true });
    writeFileSync(
      join(world.home, '.config/iterate/config.json'),
      JSON.stringify({ configs: { dev: { osBaseUrl, session } } }),
    );
  };
  const fleet = world.fleet({
    remotes: [{ ...remote, token: null, login: 'dev', projects: ['shop'] }],
  });
  onTestFinished(() => fleet.close());
  const problem = async () => (await fleet.settle(), fleet.sources()[0].problem);
  save('https://elsewhere.example', 60_000);
  expect(await problem()).toContain('no login "dev" for this address');
  save(server.address, -1);
  expect(await problem()).toContain('the login has expired');
  save(server.address, 60_000);
  expect(await problem()).toBeNull();
  expect(fleet.agents().map(({ id }) => id)).toEqual(['shop/agents/a']);
});

test.each([
  [' os.example.com/api/ ', 'https://os.example.com'],
  ['localhost:5173', 'http://localhost:5173'],
  ['127.0.0.1:8787/api', 'http://127.0.0.1:8787'],
  ['localhost:443', 'https://localhost'],
  ['localhost.example.com:8443', 'https://localhost.example.com:8443'],
  ['http://localhost:5173/', 'http://localhost:5173'],
  ['ws://[::1]:80/base', 'ws://[::1]/base'],
])('%j is the address %s', (typed, address) => {
  expect(normaliseAddress(typed)).toBe(address);
});

test.each([
  'http://os.example.com',
  'ws://127.0.0.1.example.com',
  'https://me:secret@os.example.com',
  'ftp://localhost',
  'not an address',
])('no token goes to %s', (typed) => {
  expect(() => normaliseAddress(typed)).toThrow(/address/);
});

test('a project or a stream that fails hides no other, and is soon tried again', async () => {
  const { world, server, fleet, poll } = await deployed('A');
  const flaky = server.spawn('shop', 'flaky');
  const { events } = flaky;
  Object.assign(flaky, { events: Object.assign([...events], { filter: null }) });
  expect((await world.cli('status', '--iterate', server.address)).code).toBe(2);

  server.spawn('shop', 'fine');
  server.spawn('private', 'hidden');
  server.projects.get('private')!.values = () => {
    throw new Error('Unauthorized: no access');
  };
  expect(await poll()).toMatchObject({ fine: { uncertain: false }, flaky: { uncertain: true } });
  expect(fleet.sources()[0]).toMatchObject({
    problem: null,
    gap: expect.stringContaining('private cannot be read'),
  });
  flaky.events = events;
  await world.clock.sleep(10_000);
  await fleet.poll();
  expect(byName(fleet).flaky.uncertain).toBe(false);
});

test('a loopback address works without its scheme', async () => {
  const { world, server } = await deployed('A');
  server.spawn('shop', 'a');
  const { code, out } = await world.cli('status', '--iterate', new URL(server.address).host);
  expect([code, out]).toEqual([0, expect.stringContaining('shop')]);
});

function selfSigned() {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout - -out -';
  const pem = execFileSync('openssl', request.split(' '), { stdio: 'pipe' });
  return createHttpsServer({ key: pem, cert: pem });
}

const answering = (status: number) => () =>
  createHttpServer((_, response) => response.writeHead(status).end());

test.each<[string, string, () => Server]>([
  ['the server does not speak https on that port', 'https', answering(200)],
  ['its certificate is not trusted', 'https', selfSigned],
  ['the server hung up', 'http', () => createServer((socket) => socket.destroy())],
  [
    'what answers there is not a web server',
    'http',
    () => createServer((socket) => socket.end('SSH-2.0\r\n').resume()),
  ],
  ['no iterate deployment answers at that address (HTTP 404)', 'http', answering(404)],
  ['the server is not available (HTTP 502)', 'http', answering(502)],
  [
    'nothing is listening at that address',
    'http',
    () =>
      createServer().once('listening', function (this: Server) {
        setImmediate(() => this.close());
      }),
  ],
])('a connection that fails says: %s', async (why, scheme, create) => {
  const server = create().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const address = `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await new Promise(setImmediate);
  const world = new World();
  world.env.ITERATE_BEARER_TOKEN = TOKEN;
  const { code, out } = await world.cli('status', '--json', '--iterate', address);
  expect([code, JSON.parse(out).sources[0].problem]).toEqual([2, `the connection failed: ${why}`]);
});
