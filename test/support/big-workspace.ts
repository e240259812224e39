import { execFileSync } from 'node:child_process';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Workspace, compactingAt, usageOf } from './stand-ins/litany/workspace';

const DAY = 86_400_000;
const DELTAS =
  '{"type":"content_delta","index":0,"delta":{"text_delta":"some words of the reply "}}\n'.repeat(
    20,
  );

/**
 * `count` agents of two turns each, with loose refs and worktrees, last active over the past
 * month. One in ten is a child, and the first `dead` are owed a reply.
 */
export function bigWorkspace(path: string, count: number, dead = 0) {
  const ws = Workspace.create(path, { workflow: compactingAt(75) });
  const ids: string[] = [];
  const commits: string[] = [];
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  for (let index = 0; index < count; index++) {
    const at = new Date(Date.now() - 60_000 - (index / count) * 30 * DAY);
    const segment = `${at.toISOString().replace(/[-:]|\.\d+/g, '')}-${index.toString(16).padStart(8, '0')}`;
    const child = index % 10 === 9;
    const id = child ? `${ids[index - 1]}-${segment}` : segment;
    ids.push(id);
    const mail = `---\nfrom: user\ndeposited_at: ${at.toISOString()}\n---\nLook after plot ${index} of the orchard.`;
    const usage = usageOf(10_000 + index);
    const reply = JSON.stringify({
      content: [{ type: 'text', text: 'Some words of the reply. '.repeat(20) }],
      usage,
    });
    const response = `${DELTAS}${JSON.stringify({ type: 'usage', ...usage })}\n{"type":"finish","reason":"stop"}\n{"type":"end"}\n`;
    const committed: Record<string, string> = {
      name: `agent-${index}\n`,
      'goal.md': `Look after plot ${index} of the orchard.`,
      'messages/001-user.md': mail,
      'messages/002-big-4.json': reply,
      'messages/003-user.md': mail,
      ...(index >= dead && { 'messages/004-big-4.json': reply }),
    };
    const files = [
      ...Object.entries(committed).map(([name, text]) => [`agents/${id}/${name}`, text]),
      ...['001', '002'].flatMap((step) => [
        [`steps/${id}/${step}/request.json`, '{}'],
        [`steps/${id}/${step}/response.json`, response],
      ]),
      [`steps/${id}/driver.log`, 'litany: notice: setpgid: Operation not permitted (os error 1)\n'],
    ];
    for (const [name, text] of files) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), text);
      utimesSync(join(path, name), at, at);
    }
    mkdirSync(join(path, 'inbox', id), { recursive: true });
    commits.push(
      `commit refs/heads/agents/${id}\ncommitter litany <litany@localhost> ${Math.floor(+at / 1000)} +0000\n`,
      data(`${child ? 'dispatch: worker' : 'step 001: dispatch'} [${id}]`),
      'from refs/heads/config/default^0\n',
      ...Object.entries(committed).map(([name, text]) => `M 100644 inline ${name}\n${data(text)}`),
      child && index >= dead
        ? `reset refs/litany/returned/${id}\nfrom refs/heads/agents/${id}\n\n`
        : '',
    );
  }
  execFileSync('git', ['--git-dir', ws.repository.path, 'fast-import', '--quiet'], {
    input: commits.join(''),
  });
  return { ws, ids };
}
