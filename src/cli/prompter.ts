import type { Prompter } from '../core/model/harness';
import { attachedWarning } from '../core/wording/reviving';
import { oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import type { Terminal } from './terminal';

/** The person at the terminal, if there is one. */
export class TerminalPrompter implements Prompter {
  /** Settles when no turn depends on this command, with whether the turn finished. */
  turnFinished = Promise.resolve(true);
  private asking: Promise<unknown> = Promise.resolve();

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

  waitFor(turn: Promise<void>): void {
    this.turnFinished = turn.then(
      () => true,
      (error: unknown) => {
        this.terminal.warn(oneLine(errorMessage(error), 1000));
        return false;
      },
    );
  }

  /** One question at a time, or one answer would serve two. */
  choose(question: string, options: readonly string[]): Promise<number | null> {
    const choice = this.asking.then(() => this.ask(oneLine(question, 1000), options));
    this.asking = choice;
    return choice;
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
