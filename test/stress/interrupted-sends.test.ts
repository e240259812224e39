import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text as readAll } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { standInProcesses } from '../../src/demo/litany/processes';
import { bundleOf } from '../support/bundle';
import { copiesOf, withEngine } from '../support/engine';
import { asked, inToolCall } from '../support/litany';
import { setScript } from '../support/stand-ins/litany/script';

const SEED = 20_261_001;
/** How many scenarios start every sender at the same moment. */
const RACES = 8;

test('however sending is interrupted, and however many send at once, no message arrives twice', async () => {
  const { world, ws } = withEngine();
  const program = ['-r', bundleOf('test/support/interrupt.ts'), bundleOf('src/cli/main.ts')];

  /** One run of the real command. `reason` is undefined if it died before it could tell. */
  async function send(id: string, text: string, interrupt = '') {
    const args = ['revive', id, '--json', '--message', text, '--root', ws.path];
    const child = spawn(process.execPath, [...program, ...args], {
      env: { ...world.env, INTERRUPT: interrupt },
    });
    const [out, err] = await Promise.all([
      readAll(child.stdout),
      readAll(child.stderr),
      once(child, 'exit'),
    ]);
    return { ...JSON.parse(out || '{}'), steps: Number(/^steps: (\d+)$/m.exec(err)?.[1]) };
  }

  // The day's first attempt also prunes the journal, so the second is the one to count steps on.
  await send(asked(ws, 'first').id, 'Go on.');
  const control = await send(asked(ws, 'control').id, 'Go on.');
  expect(control).toMatchObject({ reason: 'answered', delivery: 'delivered' });
  const interruption = fc
    .tuple(fc.constantFrom('kill', 'full', 'none'), fc.integer({ min: 1, max: control.steps }))
    .map((parts) => parts.join(':'));
  const scenario = fc.record({
    rivals: fc.array(interruption, { minLength: 1, maxLength: 2 }),
    sameText: fc.boolean(),
    inTool: fc.boolean(),
    answerMs: fc.constantFrom(0, 800),
  });

  const allEnded = () => expect.poll(() => standInProcesses(ws.path)).toEqual([]);
  const reasons = new Set<string>();
  // The first sender is killed at each step in turn, and again with a driver that dies too, which
  // leaves the message for a resume whatever the timing. Then come the races, which it may lose.
  const sweeps = 2 * control.steps;
  const scenarios = fc.sample(scenario, { seed: SEED, numRuns: sweeps + RACES });
  for (const [index, drawn] of scenarios.entries()) {
    const driverDies = index >= control.steps && index < sweeps;
    drawn.sameText ||= driverDies;
    const agent = (drawn.inTool ? inToolCall : asked)(ws, `agent-${index}`);
    setScript(agent, [
      driverDies ? { kind: 'die', ms: 0 } : { kind: 'answer', ms: drawn.answerMs },
    ]);
    const interruptions = [`kill:${(index % control.steps) + 1}`, ...drawn.rivals];
    const texts = interruptions.map((_, sender) => `Message ${drawn.sameText ? 0 : sender}.`);
    const first = send(agent.id, texts[0], interruptions[0]);
    const early = index < sweeps ? await first : null;
    if (early) expect(early.steps, 'it was killed').toBeNaN();
    if (driverDies) {
      await allEnded();
      setScript(agent, [{ kind: 'answer', ms: drawn.answerMs }]);
    }
    const rivals = drawn.rivals.map((one, rival) =>
      // To send again what is known to have arrived is a new message.
      drawn.sameText && early?.delivery ? early : send(agent.id, texts[rival + 1], one),
    );
    const told = await Promise.all([first, ...rivals]);

    // Whoever has not heard that their text arrived runs the command again.
    const arrived = texts.filter((_, sender) => /queued|delivered/.test(told[sender].delivery));
    const again = [...new Set(texts)].filter((text) => !arrived.includes(text));
    told.push(...(await Promise.all(again.map((text) => send(agent.id, text)))));
    await allEnded();

    const story = JSON.stringify({ interruptions, drawn, told });
    for (const text of texts) expect(copiesOf(agent, text), story).toBeLessThanOrEqual(1);
    for (const text of arrived) expect(copiesOf(agent, text), story).toBe(1);
    // Only a sender that heard of its driver's death leaves the agent unanswered.
    if (!driverDies || !early.delivery)
      expect(agent.transcript.entries().at(-1)?.kind, story).toBe('model');
    for (const { reason, resumed } of told) reasons.add(resumed ? 'resumed' : reason);
  }
  expect([...reasons]).toEqual(expect.arrayContaining(['answered', 'resumed']));
}, 600_000);
