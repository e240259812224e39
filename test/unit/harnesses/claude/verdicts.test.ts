import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ClaudeWriter } from '../../../../src/demo/claude-writer';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { bytesRead } from '../../../support/usage';

type Script = (session: ClaudeWriter) => unknown;

const calling = (session: ClaudeWriter) => session.reply({ calls: [BASH] });
const answered = (session: ClaudeWriter) => session.reply({ text: 'Done.' });
const queue = (operation: string, content?: string) =>
  ['queue-operation', { operation, content }] as const;
const finalResult = (session: ClaudeWriter) =>
  session.row('user', {
    message: { content: [{ type: 'tool_result', tool_use_id: 'c1' }] },
    toolEndsTurn: true,
  });
/** The real program writes the attachment ahead of the row's type, where a quick read looks for it. */
function attach(session: ClaudeWriter, type: string) {
  const row = { parentUuid: null, attachment: { type }, type: 'attachment' };
  appendFileSync(session.path, `${JSON.stringify(row)}\n`);
  return session;
}
const hookStop = (session: ClaudeWriter) => attach(session, 'hook_stopped_continuation');
const started = { toolUseId: 'early', name: 'Bash', input: { command: 'make' } };
const filler = { message: { model: '<synthetic>', content: 'No response requested.' } };

const RESTING = { state: 'resting', orphan: null, cause: null, attention: false };
const STOPPED = { state: 'stopped', orphan: null, cause: 'stopped', attention: false };
const died = (orphan: string) => ({
  state: 'stopped',
  orphan,
  cause: 'died',
  attention: true,
  words: null,
});

/** Enough finished turns that a read from the end skips some. */
function pad(session: ClaudeWriter, turns = 5, bytes = 100) {
  for (let turn = 0; turn < turns; turn++)
    calling(session.prompt('More.')).result('c1', 'x'.repeat(bytes)).reply({ text: 'Done.' });
  return session;
}

const ENDINGS: [string, Script, object][] = [
  ['an answer', answered, RESTING],
  ['a prompt', () => {}, died('mail')],
  ['a call', calling, died('tool-window')],
  ['a result', (s) => calling(s).result('c1', 'ok'), died('reply')],
  [
    'one result of two',
    (s) => s.reply({ calls: [BASH, { ...BASH, id: 'c2' }] }).result('c2', 'ok'),
    { ...died('tool-window'), debt: { calls: [{ id: 'c1', input: 'make test' }] } },
  ],
  ['a call that began mid-stream', (s) => s.event('call-started', started), died('tool-window')],
  [
    'such a call, written ahead of its prompt',
    (s) =>
      answered(s)
        .event('call-started', { ...started, timestamp: new Date().toISOString() })
        .prompt('Go.'),
    died('tool-window'),
  ],
  ['such a call, and then an answer', (s) => answered(s.event('call-started', started)), RESTING],
  ['an unanswered call of an earlier turn', (s) => answered(calling(s).prompt('Go on.')), RESTING],
  [
    'local commands after an answer',
    (s) =>
      answered(s)
        .prompt('<command-name>/model')
        .prompt('<local-command-stdout>')
        .prompt('<bash-input>ls'),
    RESTING,
  ],
  ['a command that prompts', (s) => answered(s).prompt('<command-message>review'), died('mail')],
  [
    'injected context after an answer',
    (s) =>
      answered(s).prompt('Note.', { isMeta: true }).prompt('Note.', { queueTranscriptOnly: true }),
    RESTING,
  ],
  [
    "a peer's message",
    (s) => answered(s).prompt('Hi.', { isMeta: true, origin: { kind: 'peer' } }),
    died('mail'),
  ],
  [
    'a repair and its filler',
    (s) => calling(s).result('c1', 'lost').row('assistant', filler),
    died('reply'),
  ],
  ['an interrupt', (s) => calling(s).prompt('[Request interrupted by user for tool use]'), STOPPED],
  [
    'a tool that prints the words of an interrupt',
    (s) => calling(s).result('c1', '[Request interrupted by user]'),
    died('reply'),
  ],
  [
    'a logged request that repeats a result',
    (s) =>
      calling(s).note('api-request-blob', {
        message: { content: [{ type: 'tool_result', tool_use_id: 'c1' }] },
      }),
    died('tool-window'),
  ],
  [
    'a move to the background',
    (s) => calling(s).event('continued-in', { continuedInSessionId: 'next' }),
    { ...RESTING, revivable: false, messageWontHelp: true },
  ],
  [
    'a compaction',
    (s) => answered(s).compact('Summary.'),
    { ...RESTING, context: { tokens: null } },
  ],
  [
    'a queued message',
    (s) => answered(s).event(...queue('enqueue', 'And this.')),
    {
      state: 'resting',
      orphan: 'inbox',
      cause: null,
      attention: true,
      debt: { lost: ['And this.'] },
    },
  ],
  [
    'a queued message that is too long to keep',
    (s) => answered(s).event(...queue('enqueue', 'x'.repeat(20_000))),
    { orphan: 'inbox', queued: 1, debt: { lost: [] } },
  ],
  [
    'the queued notice of a stopped task',
    (s) => answered(s).event(...queue('enqueue', '<task-notification><status>killed</status>')),
    RESTING,
  ],
  [
    'the queued notice of a finished task',
    (s) => answered(s).event(...queue('enqueue', '<task-notification><status>completed</status>')),
    { orphan: 'inbox', attention: true, debt: { senders: ['a background task'], lost: [] } },
  ],
  [
    'a queued message that joined the turn',
    (s) =>
      answered(
        calling(s)
          .event(...queue('enqueue', 'x'))
          .event(...queue('remove', 'x'))
          .result('c1', ''),
      ),
    RESTING,
  ],
  [
    'a message lost in an earlier turn',
    (s) => answered(s.event(...queue('enqueue', 'x')).prompt('Go.')),
    RESTING,
  ],
  [
    'a limit on turns',
    (s) =>
      calling(s)
        .result('c1', '')
        .row('attachment', { attachment: { type: 'max_turns_reached' } }),
    { orphan: 'reply', cause: 'budget' },
  ],
  ...[0.5, 0.49].map((totalCostUSD): [string, Script, object] => [
    `a cost of ${totalCostUSD} against a budget of 0.5`,
    (s) =>
      calling(s.row('attachment', { attachment: { type: 'budget_usd', total: 0.5 } })).note(
        'cost-state',
        { totalCostUSD },
      ),
    { orphan: 'tool-window', cause: totalCostUSD < 0.5 ? 'died' : 'budget' },
  ]),
  ['a result that is the answer', (s) => finalResult(calling(s)), RESTING],
  [
    'a result after one that was the answer',
    (s) => calling(finalResult(calling(s))).result('c1', 'ok'),
    died('reply'),
  ],
  [
    "a hook's stop",
    (s) => hookStop(calling(s).result('c1', 'ok')),
    { ...STOPPED, orphan: 'reply' },
  ],
  ["a hook's stop after the answer", (s) => hookStop(answered(s)), RESTING],
  ["a call after a hook's stop", (s) => calling(hookStop(s)), died('tool-window')],
  [
    'a prompt that a hook stopped',
    (s) => s.prompt('Operation stopped by hook', { isMeta: true, promptStopEndsTurn: true }),
    { ...STOPPED, orphan: 'mail' },
  ],
  [
    'a call that a hook deferred',
    (s) => attach(calling(s), 'hook_deferred_tool'),
    { ...STOPPED, orphan: 'tool-window' },
  ],
  [
    'a retry',
    (s) => s.row('system', { subtype: 'api_error', error: { formatted: '529' } }),
    died('mail'),
  ],
  [
    'a refused sign-in',
    (s) => s.failure('authentication_failed', 'Please run /login'),
    { orphan: 'mail', cause: 'refused', words: { text: 'Please run /login' } },
  ],
  [
    'an output limit',
    (s) => answered(s).failure('max_output_tokens', 'Too long.'),
    { state: 'stopped', orphan: null, cause: 'truncated', context: { tokens: 12_000 } },
  ],
  [
    'a throttle after a result',
    (s) => calling(s).result('c1', '').failure('rate_limit', 'API Error: Request rejected'),
    { orphan: 'reply', cause: 'provider-error', failure: 'rate-limit' },
  ],
  ['an answer after an error', (s) => answered(s.failure('server_error', 'Down.')), RESTING],
  [
    'rows of the wrong shape',
    (s) =>
      answered(s)
        .note('new-kind', { a: 1 })
        .note('call-started', { toolUseId: 7 })
        .note('ai-title', { aiTitle: [] }),
    RESTING,
  ],
];

describe.each(['first', 'a later'])('in its %s turn', (which) => {
  test.each(ENDINGS)('a session ends with %s', async (_, script, verdict) => {
    const world = new ClaudeWorld();
    const session = world.session('a');
    script(which === 'first' ? session : pad(answered(session)).prompt('Last.'));
    expect((await world.verdicts()).a).toMatchObject(verdict);
  });
});

test("a plan's limit gives its reset, from the record or else from the words", async () => {
  const world = new ClaudeWorld();
  const timestamp = '2027-01-10T12:00:00Z';
  world.clock.time = Date.parse(timestamp) + 60_000;
  const text = "You've hit your session limit · resets 5:30pm (Europe/Kyiv)";
  const resetsAt = Date.parse('2027-01-10T12:20:00Z') / 1000;
  world.session('words').failure('rate_limit', text, { timestamp });
  world.session('record').failure('rate_limit', text, { timestamp, quotaLimits: { resetsAt } });
  const limit = { failure: 'usage-limit', revivable: false };
  expect(await world.verdicts()).toMatchObject({
    words: { ...limit, retryAt: Date.parse('2027-01-10T15:30:00Z') },
    record: { ...limit, retryAt: resetsAt * 1000 },
  });
});

test('a name is the custom title, else the generated one, else the prompt as it was typed', async () => {
  const world = new ClaudeWorld();
  pad(
    answered(world.session('x').title('Old'))
      .note('custom-title', { customTitle: 'Mine' })
      .title('New'),
  );
  pad(answered(world.session('x').title('Old')).title('Generated'));
  world.blank().prompt('<command-name>/model').prompt('Typed\nin \u001b[31mred');
  world.session(
    '<command-message>review</command-message><command-name>/review</command-name><command-args>12</command-args>',
  );
  const blank = world.blank().prompt('<command-name>/clear');
  const agents = await world.verdicts();
  expect(Object.keys(agents).sort()).toEqual(
    [blank.id, '/review 12', 'Generated', 'Mine', 'Typed in red'].sort(),
  );
  expect(Object.values(agents).filter(({ hidden }) => hidden)).toMatchObject([{ id: blank.id }]);
});

test('a session keeps its id and project when it moves to a worktree', async () => {
  const world = new ClaudeWorld();
  const session = answered(world.session('a')).prompt('More.', { cwd: '/elsewhere' });
  const poll = await world.watch();
  const relocatedCwd = join(world.project, 'tree');
  answered(session.note('relocated', { relocatedCwd }));
  const folder = join(world.claude, 'projects', '-tree');
  mkdirSync(folder);
  renameSync(session.path, join(folder, basename(session.path)));
  expect(Object.values(await poll(1000))).toMatchObject([
    { ...RESTING, id: session.id, project: world.project, worktree: relocatedCwd },
  ]);
});

test('a torn or foreign line is no fault, and a transcript that shrinks is read again', async () => {
  const world = new ClaudeWorld();
  const session = world.session('a', { ageMs: 0 });
  appendFileSync(session.path, 'not JSON\n[1]\n');
  appendFileSync(answered(session).path, '{"type":"user","message":{"content":"Ha');
  const poll = await world.watch();
  expect((await poll(5000)).a).toMatchObject(RESTING);
  writeFileSync(session.path, '');
  session.prompt('b');
  await poll(5000);
  expect((await poll(5000)).b).toMatchObject(died('mail'));
});

test('a long transcript costs only its ends, even if it is one turn', async () => {
  const world = new ClaudeWorld();
  const session = world.session('a');
  for (let step = 0; step < 100; step++) calling(session).result('c1', 'x'.repeat(50_000));
  answered(session);
  const before = bytesRead();
  expect((await world.verdicts()).a).toMatchObject(RESTING);
  expect(bytesRead() - before).toBeLessThan(500_000);
});

describe('a subagent that was cut off', () => {
  function family() {
    const world = new ClaudeWorld();
    const parent = pad(answered(world.session('parent')))
      .prompt('Delegate.')
      .reply({ calls: [{ id: 'spawn', name: 'Agent', input: {} }] });
    const child = calling(parent.subagent('child', 'spawn').prompt('Work.'));
    const agentId = child.id.split('/')[1];
    const notice = `<task-notification>\n<task-id>${agentId}</task-id>\n<status>stopped</status>`;
    const launch = () =>
      answered(parent.pause(5000).result('spawn', '', { status: 'async_launched', agentId }));
    return { world, parent: parent.pause(5000), child, agentId, notice, launch };
  }
  type Family = ReturnType<typeof family>;

  test.each<[string, (family: Family) => unknown, object]>([
    ['has no result', () => {}, died('tool-window')],
    ['has its result', ({ parent }) => parent.result('spawn', 'Lost.'), STOPPED],
    ['only launched it', ({ launch }) => launch(), died('tool-window')],
    ['launched it long ago', ({ launch }) => pad(launch(), 5, 400_000), died('tool-window')],
    ['was notified', ({ launch, notice }) => launch().prompt(notice), STOPPED],
    [
      'was notified long ago',
      ({ launch, notice }) => pad(launch().prompt(notice), 5, 400_000),
      STOPPED,
    ],
    [
      'was notified mid-turn',
      ({ launch, notice }) =>
        launch().row('attachment', { attachment: { type: 'queued_command', prompt: notice } }),
      STOPPED,
    ],
    [
      'only saw a tool print the notice',
      ({ launch, notice }) => calling(launch()).result('c1', notice),
      died('tool-window'),
    ],
    [
      'was notified of its earlier turn',
      ({ launch, notice, child }) => [
        launch().prompt(notice),
        calling(child.pause(60_000).prompt('Again.')),
      ],
      died('tool-window'),
    ],
    [
      'was told that it has been restarted',
      ({ launch, notice }) => launch().prompt(notice.replace(/<status>.*/, '')),
      died('tool-window'),
    ],
    [
      'went on in the background',
      ({ parent }) => parent.event('continued-in', { continuedInSessionId: 'b' }),
      STOPPED,
    ],
  ])('when its parent %s', async (_, script, verdict) => {
    const members = family();
    script(members);
    const { world, parent, child, agentId } = members;
    expect((await world.verdicts()).child).toMatchObject({
      ...verdict,
      id: child.id,
      parent: parent.id,
      relay: { root: parent.id, reference: agentId },
    });
  });

  test("costs no search of its parent's transcript if it was interrupted", async () => {
    const { world, parent, child } = family();
    child.prompt('[Request interrupted by user]');
    pad(parent.result('spawn', 'Interrupted.'), 100, 50_000);
    const before = bytesRead();
    expect((await world.verdicts()).child).toMatchObject(STOPPED);
    expect(bytesRead() - before).toBeLessThan(1_000_000);
  });

  test('is settled as soon as its parent is told', async () => {
    const { world, launch, notice } = family();
    const parent = launch();
    const poll = await world.watch();
    expect((await poll(5000)).child).toMatchObject(died('tool-window'));
    parent.prompt(notice);
    await poll(1000);
    expect((await poll(1000)).child).toMatchObject(STOPPED);
  });

  test('nests under the subagent that started it, and is settled with that one', async () => {
    const { world, parent, child, agentId } = family();
    const inner = calling(parent.subagent('', '').prompt('Dig.'));
    const meta = { description: 'inner', toolUseId: 'c1', parentAgentId: agentId };
    writeFileSync(inner.path.replace('.jsonl', '.meta.json'), JSON.stringify(meta));
    expect((await world.verdicts()).inner).toMatchObject({
      ...died('tool-window'),
      parent: child.id,
      relay: { root: parent.id },
    });
    parent.result('spawn', 'Lost.');
    expect((await world.verdicts()).inner).toMatchObject(STOPPED);
  });

  test('cannot be revived once its session is gone', async () => {
    const { world, parent } = family();
    rmSync(parent.path);
    expect((await world.verdicts()).child).toMatchObject({
      parent: null,
      revivable: false,
      cause: 'died',
    });
  });
});
