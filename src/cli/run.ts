import { version } from '../../package.json';
import { oneLine } from '../core/wording/text';
import { errorCode, errorMessage } from '../system/errors';
import { say, type Command } from './command';
import { EXIT, UsageError, type Terminal } from './terminal';

/** The groups of the help page. Each command is loaded when needed, so that none slows another's start. */
const GROUPS: Record<string, Record<string, () => Promise<Command>>> = {
  Look: {
    status: async () => (await import('./status')).statusCommand,
    report: async () => (await import('./report')).reportCommand,
    show: async () => (await import('./show')).showCommand,
    changes: async () => (await import('./changes')).changesCommand,
    search: async () => (await import('./search')).searchCommand,
  },
  Act: {
    revive: async () => (await import('./revive')).reviveCommand,
    send: async () => (await import('./send')).sendCommand,
    answer: async () => (await import('./answer')).answerCommand,
    stop: async () => (await import('./stop')).stopCommand,
    'end-tool': async () => (await import('./end-tool')).endToolCommand,
    dismiss: async () => (await import('./dismiss')).dismissCommand,
  },
  'Keep watch': {
    watch: async () => (await import('./watch')).watchCommand,
    'keep-alive': async () => (await import('./keep-alive')).keepAliveCommand,
    service: async () => (await import('./service')).serviceCommand,
  },
};

const COMMANDS = new Map(Object.values(GROUPS).flatMap((group) => Object.entries(group)));

/** Runs one command line, and returns its exit code. */
export async function runCommand(argv: readonly string[], terminal: Terminal): Promise<number> {
  try {
    return await dispatch(argv, terminal);
  } catch (error) {
    const [name = ''] = argv;
    const misused =
      error instanceof UsageError || String(errorCode(error)).startsWith('ERR_PARSE_ARGS');
    const pointer = `\nSee foundling ${COMMANDS.has(name) ? `${name} ` : ''}--help.`;
    terminal.warn(`foundling: ${oneLine(errorMessage(error), 1000)}${misused ? pointer : ''}`);
    return EXIT.error;
  }
}

async function dispatch([name, ...args]: readonly string[], terminal: Terminal): Promise<number> {
  if (name === undefined)
    throw new UsageError(`Name a command: ${[...COMMANDS.keys()].join(', ')}.`);
  if (name === '--version' || name === '-V') return say(version, terminal);
  if (!['help', '--help', '-h'].includes(name)) return (await load(name)).run(args, terminal);
  const topic = args.find((arg) => !arg.startsWith('-'));
  return say(topic === undefined ? await overview() : (await load(topic)).help, terminal);
}

function load(name: string): Promise<Command> {
  const loader = COMMANDS.get(name);
  if (!loader) throw new UsageError(`There is no command "${name}".`);
  return loader();
}

async function overview(): Promise<string> {
  const lines: string[] = [];
  for (const [heading, group] of Object.entries(GROUPS)) {
    lines.push('', `${heading}:`);
    for (const [name, loader] of Object.entries(group))
      lines.push(`  ${name.padEnd(12)}${(await loader()).summary}`);
  }
  return `Finds AI agents whose driver has died, and revives them.

Usage: foundling <command> [options]
${lines.join('\n')}

"foundling help <command>" gives a command's options and exit codes. With --verbose, any
command prints Foundling's own log on standard error. --version or -V prints the version.`;
}
