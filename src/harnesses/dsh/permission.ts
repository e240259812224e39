/** Puts the permission requests of an ACP session to the person. */

import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { Prompter } from '../../core/model/harness';
import { escapeCharacter, formatNumber, oneLine } from '../../core/wording/text';

/** A question is shown up to its thousandth character, and the rest of it needs room too. */
const ARGUMENTS_SHOWN = 700;
/** Whatever would not show, or would be shown as one plain space. */
const INVISIBLE = /[\p{Cc}\p{Cf}]|[^\S ]|(?<= ) /gu;

export class Permissions {
  /** dsh announces a call in an update, and names it in a request by its id alone. */
  private readonly calls = new Map<string, ToolCallUpdate>();

  constructor(
    private readonly name: string,
    private readonly prompter: Prompter,
  ) {}

  note(update: SessionUpdate): void {
    if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return;
    if (update.status === 'completed' || update.status === 'failed')
      this.calls.delete(update.toolCallId);
    else this.calls.set(update.toolCallId, this.fillIn(update));
  }

  /** Puts a request to the person. With no answer from them, the call is declined this once. */
  async ask({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const choice = await this.prompter.choose(
      `${oneLine(this.name, 80)} asks for permission to ${describe(this.fillIn(toolCall))}`,
      options.map((option) => option.name),
    );
    const option =
      choice === null ? options.find(({ kind }) => kind === 'reject_once') : options[choice];
    return {
      outcome: option
        ? { outcome: 'selected', optionId: option.optionId }
        : { outcome: 'cancelled' },
    };
  }

  private fillIn({ toolCallId, title, rawInput }: ToolCallUpdate): ToolCallUpdate {
    const known = this.calls.get(toolCallId);
    return { toolCallId, title: title ?? known?.title, rawInput: rawInput ?? known?.rawInput };
  }
}

/** Describes a call with every argument, since the one that needs approval is often not the command. */
function describe({ toolCallId, title, rawInput }: ToolCallUpdate): string {
  const tool = title ? oneLine(title, 80) : `an unknown tool (call ${oneLine(toolCallId, 60)})`;
  if (rawInput === undefined) return `use ${tool}. dsh did not say with which arguments.`;
  const input = JSON.stringify(rawInput).replace(INVISIBLE, (character) =>
    character.split('').map(escapeCharacter).join(''),
  );
  if (input.length <= ARGUMENTS_SHOWN) return `use ${tool} with ${input}`;
  const half = ARGUMENTS_SHOWN / 2;
  const hidden = formatNumber(input.length - ARGUMENTS_SHOWN);
  return `use ${tool}. Its arguments are cut here, by ${hidden} characters; its transcript has more: ${input.slice(0, half)} […] ${input.slice(-half)}`;
}
