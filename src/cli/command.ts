import { parseArgs, type ParseArgsConfig } from 'node:util';
import { EXIT, type Terminal } from './terminal';

type OptionTable = NonNullable<ParseArgsConfig['options']>;

/** The values that a command line gives to the options of a table. */
export type Values<Options extends OptionTable> = ReturnType<
  typeof parseArgs<{ options: Options }>
>['values'];

export interface Command {
  /** One line, for the list of commands. */
  summary: string;
  /** Its own help page, which the summary heads. */
  help: string;
  /** Takes the arguments after the command's name, and returns the exit code. */
  run(args: string[], terminal: Terminal): Promise<number>;
}

interface Definition<Options extends OptionTable> extends Omit<Command, 'run'> {
  /** All but `--help` and `--verbose`, which every command has. */
  options: Options;
  allowPositionals?: true;
  run(values: Values<Options>, terminal: Terminal, positionals: string[]): number | Promise<number>;
}

const SHARED_OPTIONS = {
  verbose: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

export function defineCommand<Options extends OptionTable>(
  definition: Definition<Options>,
): Command {
  const { summary, options, allowPositionals } = definition;
  const help = `${summary}\n\n${definition.help}`;
  return {
    summary,
    help,
    run: async (args, terminal) => {
      const config: ParseArgsConfig = {
        args: attachMessage(args),
        options: { ...options, ...SHARED_OPTIONS },
        allowPositionals,
      };
      const { values, positionals } = parseArgs(config);
      if (values.help) return say(help, terminal);
      if (values.verbose) terminal.showLog();
      return definition.run(values as Values<Options>, terminal, positionals);
    },
  };
}

/** Prints a command's whole answer. */
export function say(text: string, terminal: Terminal): number {
  terminal.print(text);
  return EXIT.ok;
}

/**
 * Joins `--message` to its text, since `parseArgs` takes a value that starts with a dash only so.
 */
function attachMessage(args: string[]): string[] {
  const at = args.indexOf('--message');
  const text = at === -1 ? undefined : args[at + 1];
  return text === undefined ? args : args.toSpliced(at, 2, `--message=${text}`);
}
