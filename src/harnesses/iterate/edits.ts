/** An agent of iterate edits by scripts, so only the paths that those spell out can be listed. */

import type { Changes } from '../../core/model/changes';
import { asCount, asObject, asString } from '../../system/json';
import { Edits } from '../kit/edits';
import { parseEvent } from './events';
import type { AgentStream } from './stream';

const EDIT_CALL = /\b(?:workspace\s*\.(?:writeFile|edit)|repo\s*\.commitFiles)\s*\(/g;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/;
/** Strings are taken whole, so that a file's content is never read as code. */
const TOKEN = new RegExp(`${STRING.source}|\\w+|\\S`, 'g');
const ONLY_LITERALS = 'Only the paths that its scripts spell out are listed.';

export async function editsOf(stream: AgentStream): Promise<Changes> {
  const edits = new Edits(null);
  edits.notes.push(ONLY_LITERALS);
  for (let from = 0, atEnd = false; !atEnd;) {
    const page = await stream.project.page(stream.path, from);
    ({ through: from, atEnd } = page);
    for (const { type, payload, offset } of page.events.flatMap((raw) => parseEvent(raw) ?? [])) {
      const id = asString(payload.executionId) ?? String(asCount(payload.requestOffset) ?? offset);
      if (type === 'capability-host/script-run-requested')
        edits.called(id, pathsIn(asString(payload.code) ?? ''));
      if (type === 'capability-host/script-run-settled')
        edits.answered(id, asObject(payload.settlement).status === 'failed');
    }
  }
  return edits.finish(() => 'server');
}

/** The literal first argument of each edit call, and each literal `path` among its arguments. */
function pathsIn(code: string): string[] {
  const openings = new Set(
    Array.from(code.matchAll(EDIT_CALL), (call) => call.index + call[0].length - 1),
  );
  const tokens = openings.size === 0 ? [] : [...code.matchAll(TOKEN)];
  const paths: string[] = [];
  let depth = 0;
  for (const [at, { 0: token, index }] of tokens.entries()) {
    if (token === '(' && (depth > 0 || openings.has(index))) depth++;
    if (token === ')' && depth > 0) depth--;
    if (depth === 0 || !/^["'`]./.test(token) || token.includes('${')) continue;
    const [key, before, , after] = [-2, -1, 0, 1].map((step) => tokens[at + step]);
    const isFirst = before !== undefined && openings.has(before.index);
    const isPath = before?.[0] === ':' && /^["']?path["']?$/.test(key?.[0] ?? '');
    if ((isFirst || isPath) && /^[,})]$/.test(after?.[0] ?? '')) paths.push(token.slice(1, -1));
  }
  return paths;
}
