import pLimit from 'p-limit';
import type { Consent } from '../core/model/actions';
import type { Prompter } from '../core/model/harness';
import { attachedWarning } from '../core/wording/reviving';
import { oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import type { Terminal } from './terminal';

/** Asks its questions at the terminal. With no terminal it declines them. */
export class TerminalPrompter implements Prompter {
  /** Resolves once no turn depends on this command, to whether all of them finished. */
  turnFinished = Promise.resolve(true);
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly terminal: Terminal) {}

  confirmAttached(name: string, warnings: readonly string[]): Promise<void> {
    const permissions = this.terminal.ask
      ? ''
      : ' With no terminal, it declines every permission request.';
    this.terminal.warn(
      `${attachedWarning(name, 'command')} It stays until the turn ends.${permissions}`,
    );
    for (const warning of warnings) this.terminal.warn(oneLine(warning, 1000));
    return Promise.resolve();
  }

  async agree({ question, detail, verb }: Consent): Promise<boolean> {
    return (await this.choose(`${question} ${detail}`, [verb])) === 0;
  }

  waitFor(turn: Promise<void>): void {
    const earlier = this.turnFinished;
    const finished = turn.then(
      () => true,
      (error: unknown) => {
        this.terminal.warn(oneLine(errorMessage(error), 1000));
        return false;
      },
    );
    this.turnFinished = Promise.all([earlier, finished]).then((all) => all.every(Boolean));
  }

  /** Questions wait for each other, since one line of input would otherwise answer two. */
  choose(question: string, options: readonly string[]): Promise<number | null> {
    return this.oneAtATime(() => this.ask(oneLine(question, 1000), options));
  }

  private async ask(question: string, options: readonly string[]): Promise<number | null> {
    if (!this.terminal.ask) {
      this.terminal.warn(`Declined, with no terminal to ask at: ${question}`);
      return null;
    }
    const menu = options.map((option, index) => `  ${index + 1}. ${oneLine(option)}`);
    this.terminal.warn([question, ...menu].join('\n'));
    const index = Number(await this.terminal.ask('Number, or Enter to decline: ')) - 1;
    return options[index] === undefined ? null : index;
  }
}
