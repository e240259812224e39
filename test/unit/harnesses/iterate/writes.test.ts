/** A write happens at most once, and one that fails says whether it happened. */

import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Prompter } from '../../../../src/core/model/harness';
import { deployed } from '../../../support/iterate';
import type { Generation } from '../../../support/stand-ins/iterate/agent';
import { NO_LAUNCH } from '../../../support/world';

const ID = 'shop/agents/a';

async function withAgent(generation: Generation) {
  const made = await deployed(generation);
  const agent = made.server.spawn('shop', 'a', { workerMs: Infinity });
  agent.alive = false;
  await made.poll();
  const source = made.fleet.source(made.server.address);
  const route = () => source.sender.route(ID, { executables: {}, env: {} });
  const ready = await route();
  return {
    ...made,
    agent,
    source,
    route,
    send: () => ready.send('Again.', {} as Prompter),
    copies: () => agent.events.filter(({ payload }) => payload.content === 'Again.').length,
    disconnected: () => expect.poll(() => source.poller.health()).toBe('not connected'),
  };
}

describe.each(['A', 'B'] as const)('generation %s', (generation) => {
  test('with the server down there is no route, and nothing is sent on an earlier one', async () => {
    const { server, route, send, disconnected } = await withAgent(generation);
    server.close();
    await disconnected();
    const refusal = { queued: false, message: expect.stringContaining('not connected') };
    await expect(route()).rejects.toMatchObject(refusal);
    await expect(send()).rejects.toMatchObject(refusal);
  });

  test('a message that the server refuses was not sent', async () => {
    const { agent, send, copies } = await withAgent(generation);
    agent.append('stream/paused');
    await expect(send()).rejects.toMatchObject({
      queued: false,
      message: 'The message was not sent: the stream is paused.',
    });
    expect(copies()).toBe(0);
  });

  test('a message that is turned away for its token was not sent', async () => {
    const { server, send } = await withAgent(generation);
    server.tokens.clear();
    server.projects.get('shop')!.get = () => {
      throw new Error('missing or invalid auth');
    };
    await expect(send()).rejects.toMatchObject({
      queued: false,
      message: expect.stringContaining('the token is wrong or has expired'),
    });
  });

  test.each(['drops the connection', 'fails'])(
    'a message was sent, once, if the server %s after committing it',
    async (trouble) => {
      const { server, agent, send, copies } = await withAgent(generation);
      agent.listeners.add(({ payload }) => {
        if (payload.content !== 'Again.') return;
        if (trouble === 'fails') throw new Error('storage hiccup');
        server.dropConnections();
      });
      await send();
      expect(copies()).toBe(1);
    },
  );

  test('a message may have been sent if the server goes down before it answers', async () => {
    const { server, agent, send } = await withAgent(generation);
    agent.listeners.add(() => server.close());
    await expect(send()).rejects.toMatchObject({ queued: 'unknown' });
  });

  test("a person's message is queued, however late, until a request covers it", async () => {
    const { world, agent, source, pass, poll } = await withAgent(generation);
    const at = world.clock.now();
    agent.message('Go.');
    if (generation === 'B') agent.message('For your information.', '/agents/chief');
    pass(700);
    expect((await poll()).a.orphan).toBe('mail');
    expect(source.sender.queuedMessages!(ID)).toEqual([{ text: 'Go.', at }]);
    agent.request();
    await poll();
    expect(source.sender.queuedMessages!(ID)).toEqual([]);
  });
});

test('in B a message that was lost with the connection is not repeated', async () => {
  const { server, agent, send } = await withAgent('B');
  const message = vi.spyOn(agent, 'message').mockImplementation(() => {
    server.dropConnections();
    return agent.events[0];
  });
  onTestFinished(() => message.mockRestore());
  await expect(send()).rejects.toMatchObject({ queued: 'unknown' });
  expect(message).toHaveBeenCalledOnce();
});

test('with the server down, a release says that it did not happen', async () => {
  const { server, source, disconnected } = await withAgent('A');
  server.close();
  await disconnected();
  await expect(source.actions!.run({ action: 'release', agent: ID }, NO_LAUNCH)).rejects.toThrow(
    'a was not released: Foundling is not connected to its deployment.',
  );
});

test('a release that the server never confirmed says that it may have happened', async () => {
  const { server, agent, source } = await withAgent('A');
  agent.listeners.add(() => server.close());
  await expect(source.actions!.run({ action: 'release', agent: ID }, NO_LAUNCH)).rejects.toThrow(
    'a may or may not have been released',
  );
});
