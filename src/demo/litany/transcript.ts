import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from './disk';
import type { Block, ToolUse, Usage } from './response';

export interface Entry {
  file: string;
  kind: 'mail' | 'tool' | 'model';
}

interface ModelOutput {
  content: Block[];
  usage?: Usage;
}

/** Reads an agent's `messages/` folder the way a driver does. */
export class Transcript {
  constructor(readonly path: string) {}

  /** Oldest first. */
  entries(): Entry[] {
    return namesIn(this.path)
      .filter((file) => /^\d+-.+\.(md|json)$/.test(file))
      .sort((a, b) => parseInt(a, 10) - parseInt(b, 10))
      .map((file) => ({ file, kind: kindOf(file) }));
  }

  /** The sender of the newest message that is neither a result nor a note from `self`. */
  lastPrompter(self: string): string | null {
    const senderOf = (file: string): string => file.replace(/^\d+-|\.md$/g, '');
    const prompt = this.entries().findLast(
      ({ file, kind }) =>
        kind === 'mail' && senderOf(file) !== self && !terminalRefOf(join(this.path, file)),
    );
    return prompt ? senderOf(prompt.file) : null;
  }

  newestUsage(): Usage | undefined {
    const newest = this.entries().findLast(({ kind }) => kind === 'model');
    return newest && this.output(newest).usage;
  }

  /** The calls of the newest model entry that have no result. */
  unansweredCalls(): ToolUse[] {
    const entries = this.entries();
    const newest = entries.findLast(({ kind }) => kind === 'model');
    if (!newest) return [];
    const answered = entries
      .slice(entries.indexOf(newest))
      .filter(({ kind }) => kind === 'tool')
      .flatMap((entry) => this.parse(entry) as { tool_use_id: string }[])
      .map((result) => result.tool_use_id);
    return this.output(newest)
      .content.filter((block) => block.type === 'tool_use')
      .filter(({ id }) => !answered.includes(id));
  }

  private output(entry: Entry): ModelOutput {
    const value = this.parse(entry) as ModelOutput | Block[];
    return Array.isArray(value) ? { content: value } : value;
  }

  private parse({ file }: Entry): unknown {
    return JSON.parse(readFileSync(join(this.path, file), 'utf8'));
  }
}

/** The commit that a message hands over, if it is an agent's result. */
export function terminalRefOf(path: string): string | undefined {
  const [header = ''] = readFileSync(path, 'utf8').split('\n---\n', 1);
  return /^terminal_ref: (\w+)$/m.exec(header)?.[1];
}

function kindOf(file: string): Entry['kind'] {
  if (file.endsWith('.md')) return 'mail';
  return /^\d+-tool\.json$/.test(file) ? 'tool' : 'model';
}
