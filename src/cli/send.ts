import { MESSAGE_LIMIT_BYTES, whyMessageWontHelp, whyUnsendable } from '../core/revive/eligibility';
import { findLeftovers } from '../core/revive/leftovers';
import { sendingNote } from '../core/revive/preview';
import { interruptionWarning } from '../core/wording/reviving';
import { formatNumber, plain } from '../core/wording/text';
import { defineCommand } from './command';
import { OutcomePrinter, sendAndFollow } from './follow';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent } from './target';
import { UsageError, type Terminal } from './terminal';

export const sendCommand = defineCommand({
  summary: 'Send a message to an agent, whatever state it is in.',
  help: `Usage: foundling send <id or name> [TEXT] [options]

Without TEXT, or with "-", the message is read from standard input.

Options:
  --message TEXT    The same as TEXT, and it may start with a dash.
  --force           Send even if the agent may have this message already.
  --json            Print the outcome as JSON.

${SOURCE_HELP}

Exit codes:
  0  the model answered, or a driver has the message
  1  any other outcome
  2  usage error, or a named source cannot be read`,
  options: {
    ...SOURCE_OPTIONS,
    message: { type: 'string' },
    force: { type: 'boolean' },
    json: { type: 'boolean' },
  },
  allowPositionals: true,
  run: async (values, terminal, [target, ...words]) => {
    if (target === undefined || words.length > (values.message === undefined ? 1 : 0))
      throw new UsageError('send takes one id or name, and one message. Put each in quotes.');
    const text = values.message ?? (await messageFrom(words[0], terminal));
    const problem = whyUnsendable(text);
    if (problem) throw new UsageError(problem);
    return withSettledFleet(values, terminal, async (fleet) => {
      const agent = findAgent(fleet.agents(), target);
      const printer = new OutcomePrinter(terminal, values.json);
      const [leftovers = []] = await findLeftovers([agent], fleet);
      const warning = whyMessageWontHelp(agent) ?? interruptionWarning(agent, leftovers);
      printer.note(warning && plain(warning));
      printer.note(await sendingNote(fleet, agent));
      const message = { text, isPlainMessage: true, evenIfAlreadySent: values.force };
      return sendAndFollow(fleet, agent, message, printer);
    });
  },
});

async function messageFrom(argument: string | undefined, terminal: Terminal): Promise<string> {
  if (argument === undefined && terminal.ask)
    throw new UsageError('Give the message, or "-" to type it and end with Ctrl+D.');
  return argument === undefined || argument === '-' ? readMessage(terminal.input()) : argument;
}

/** Reads text as a file holds it, and drops a byte order mark, carriage returns and the last line's end. */
async function readMessage(input: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    bytes += chunk.length;
    // What is dropped can be half of the input, so `whyUnsendable` judges whatever is below this.
    if (bytes > 2 * MESSAGE_LIMIT_BYTES)
      throw new UsageError(
        `The message is too long: the limit is ${formatNumber(MESSAGE_LIMIT_BYTES)} bytes.`,
      );
  }
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
    return text.replaceAll('\r\n', '\n').trimEnd();
  } catch {
    throw new UsageError('The message on standard input is not UTF-8.');
  }
}
