/** Absurd nesting in what another program wrote is refused, and crashes nothing that reads it. */

import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson } from '../../../src/system/json';
import { calling, prompted } from '../../support/dsh';
import { rawFrame } from '../../support/frames';
import { asked } from '../../support/litany';
import { World } from '../../support/world';

const nested = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const REFUSAL = 'nests deeper than 500 levels';

test('the deepest value that is let through can be compared, cloned and printed', () => {
  const value = parseJson(nested(500));
  expect(structuredClone(value)).toEqual(value);
  expect(JSON.stringify(value)).toBe(nested(500));
  expect(() => parseJson(nested(501))).toThrow(REFUSAL);
});

test("100,000 levels in a litany tool input or a dsh event are named in the command's report", async () => {
  const world = new World();
  const ws = world.workspace();
  const call = `{"type":"tool_use","id":"t1","name":"bash","input":${nested(100_000)}}`;
  asked(ws, 'input').entry('big-1', 'json', `{"content":[${call}]}`);
  const session = prompted(world, 'event');
  const line = `{"type":"step/start","seq":${session.seq},"time":1,"data":${nested(100_000)}}\n`;
  appendFileSync(session.path, rawFrame(Buffer.from(line)));
  const { agents } = JSON.parse((await world.cli('status', '--json', '--root', ws.path)).out);
  const fleet = world.fleet();
  await fleet.settle();
  expect(agents).toContainEqual(expect.objectContaining({ name: 'input', cause: 'unreadable' }));
  expect(fleet.agents().map(({ words }) => words?.text)).toEqual([
    expect.stringContaining(REFUSAL),
    expect.stringContaining(REFUSAL),
  ]);
});

test('a dsh tool input of 100,000 levels leaves its session readable', async () => {
  const world = new World();
  const session = calling(world, 'deep');
  const call = { type: 'tool-call', id: 'c2', name: 'excavate', arguments: nested(100_000) };
  session.event('assistant/message', { message: { role: 'assistant', content: [call] } });
  const fleet = world.fleet();
  await fleet.settle();
  const [agent] = fleet.agents();
  const { history } = fleet.source(agent.source);
  const views = [agent, await history.inspect(agent.id), await history.log(agent.id)];
  expect(JSON.stringify(structuredClone(views))).toContain('excavate');
  expect(agent.cause).not.toBe('unreadable');
});

test('megabytes of brackets are refused unparsed, unless they are in a string', () => {
  const brackets = '['.repeat(2_000_000);
  // Parsing would have called this invalid, after taking many times its size in memory.
  expect(() => parseJson(brackets)).toThrow(REFUSAL);
  const padded = (levels: number) => `[${JSON.stringify(`"${brackets}\\`)},${nested(levels - 1)}]`;
  expect(parseJson(padded(500))).toHaveLength(2);
  expect(() => parseJson(padded(501))).toThrow(REFUSAL);
});
