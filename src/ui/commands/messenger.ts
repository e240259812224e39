import * as vscode from 'vscode';
import { wasTaken, type Outcome } from '../../core/model/outcome';
import { openQuestionOf } from '../../core/model/standing';
import { isDriven, isProven, type Agent } from '../../core/model/vocabulary';
import { whyMessageWontHelp } from '../../core/revive/eligibility';
import { nextStepAfter } from '../../core/revive/next-step';
import { offersRevival } from '../../core/revive/offers';
import type { RevivalRequest } from '../../core/revive/plan';
import { recipientOf } from '../../core/revive/relay';
import {
  interruptionWarning,
  leftoverWarning,
  suggestedMessage,
} from '../../core/wording/reviving';
import { nameOf } from '../../core/wording/sentences';
import { joinSentences } from '../../core/wording/text';
import type { FleetClient } from '../../worker/client';
import type { Drafts, DraftPlace } from '../drafts';
import { showError } from '../errors';
import { withoutLinks } from '../escape';
import { completeStepIfRevived } from '../walkthrough';
import { askToEndFirst, clearTheWay } from './end-tool';
import { openPage } from './hosts';
import { askForMessage } from './message-box';
import { confirm, requireTrust } from './prompts';

/** Revive Agent…, Revive Now, Resume Without a Message and Send Message…: each sends, and says what came of it. */
export class Messenger {
  constructor(
    private readonly client: FleetClient,
    private readonly drafts: Drafts,
  ) {}

  revive(agent: Agent): Promise<void> {
    return this.askAndSend(agent, { isPlainMessage: false });
  }

  sendMessage(agent: Agent): Promise<void> {
    return this.askAndSend(agent, { isPlainMessage: true });
  }

  /** Sends the suggested message as it is. It asks only if the interrupted call may still be running. */
  async reviveNow(agent: Agent): Promise<void> {
    if (!requireTrust()) return;
    const { source, id, newestEntry: seenEntry } = agent;
    const startedAt = Date.now();
    const [leftovers = []] = await this.client.calls.leftovers([{ source, id }]);
    const warning = leftoverWarning(leftovers);
    if (leftovers.some(isProven)) {
      const toEnd = await askToEndFirst(new Map([[agent, leftovers]]));
      if (!toEnd || !(await clearTheWay(this.client, agent, toEnd))) return;
    } else if (warning && !(await confirm(`Revive ${nameOf(agent)} now?`, warning, 'Revive')))
      return;
    this.send(agent, { source, id, text: suggestedMessage(agent), startedAt, seenEntry });
  }

  async resume(agent: Agent): Promise<void> {
    if (!requireTrust()) return;
    const { source, id } = agent;
    const startedAt = Date.now();
    const [[leftovers = []], sendingWarning] = await Promise.all([
      this.client.calls.leftovers([{ source, id }]),
      this.client.calls.sendingWarning({ source, id }),
    ]);
    const toEnd = await askToEndFirst(new Map([[agent, leftovers]]));
    if (!toEnd) return;
    // What can be ended has just been named.
    const unnamed = leftovers.some(isProven) ? [] : leftovers;
    const warning = joinSentences([leftoverWarning(unnamed), sendingWarning]);
    const question = withoutLinks(`Resume ${nameOf(agent)}?`);
    const goesAhead =
      warning === null ||
      (await vscode.window.showWarningMessage(
        question,
        { modal: true, detail: withoutLinks(warning) },
        'Resume',
      ));
    if (goesAhead && (await clearTheWay(this.client, agent, toEnd)))
      this.send(agent, { source, id, text: null, startedAt });
  }

  /** Asks for a text and sends it. A plain message goes whether or not the agent has a driver. */
  private async askAndSend(
    agent: Agent,
    { isPlainMessage }: { isPlainMessage: boolean },
  ): Promise<void> {
    if (!requireTrust()) return;
    const { source, id, newestEntry: seenEntry } = agent;
    const { calls } = this.client;
    const startedAt = Date.now();
    const [[leftovers = []], note] = await Promise.all([
      calls.leftovers([{ source, id }]),
      calls.sendingNote({ source, id }),
    ]);
    // A message to an agent with no driver revives it, whichever command sends it.
    const toEnd = await askToEndFirst(new Map(isDriven(agent) ? [] : [[agent, leftovers]]));
    if (!toEnd) return;
    const endsFirst = toEnd.has(agent);
    const hint = isPlainMessage ? 'For several lines, use the inspector.' : revivalHint(agent);
    const question = openQuestionOf(agent);
    const notes = [
      question !== null && `It asks: “${question}”`,
      endsFirst && 'Its tool is ended when you send this.',
      whyMessageWontHelp(agent) ?? interruptionWarning(agent, endsFirst ? [] : leftovers),
      note,
    ];
    const text = await askForMessage(this.drafts, placeOf(isPlainMessage), agent, {
      title: `${isPlainMessage ? 'Send a message to' : 'Revive'} ${nameOf(agent)}`,
      prompt: notes.filter(Boolean).join(' ') || hint,
      suggestion: isPlainMessage ? '' : suggestedMessage(agent),
    });
    if (text === undefined || !(await clearTheWay(this.client, agent, toEnd))) return;
    this.send(agent, { source, id, text, startedAt, seenEntry, isPlainMessage });
  }

  /** Returns at once: the attempt is followed in a notification, for as long as the model takes. */
  private send(agent: Agent, request: RevivalRequest): void {
    const dropDraft = (outcome: Outcome): void => {
      const place = placeOf(request.isPlainMessage);
      // The person may have typed something new by the time the model answers.
      if (wasTaken(outcome) && this.drafts.get(place, agent) === request.text)
        void this.drafts.set(place, agent, '');
    };
    const title = withoutLinks(
      `${request.isPlainMessage ? 'Sending to' : 'Reviving'} ${nameOf(agent)}`,
    );
    void vscode.window
      .withProgress({ location: vscode.ProgressLocation.Notification, title }, (progress) =>
        this.client.revive(request, (interim) => {
          dropDraft(interim);
          const slow = interim.reason === 'no-answer-yet';
          progress.report({
            message: slow ? withoutLinks(interim.sentence) : 'waiting for its model to answer…',
          });
        }),
      )
      .then((outcome) => {
        dropDraft(outcome);
        return this.report(agent, request, outcome);
      });
  }

  private async report(agent: Agent, request: RevivalRequest, outcome: Outcome): Promise<void> {
    const { text, isPlainMessage } = request;
    const message = withoutLinks(outcome.sentence);
    const { showInformationMessage: inform, showWarningMessage: warn } = vscode.window;
    const run = (command: string, id = agent.id): Thenable<unknown> =>
      vscode.commands.executeCommand(`foundling.${command}`, { source: agent.source, id });
    completeStepIfRevived(agent, outcome);
    const next = nextStepAfter(outcome);
    switch (next.kind) {
      case 'none':
        await inform(message);
        break;
      case 'open-page':
        if (text !== null) await vscode.env.clipboard.writeText(text);
        if (
          await warn(
            text === null ? message : `${message} Your message is on the clipboard.`,
            'Open Host Page',
          )
        )
          await openPage(next.page);
        break;
      case 'revive-parent':
        if (await warn(message, 'Revive Parent…')) await run('reviveAgent', next.parent);
        break;
      case 'resume-in-terminal':
        if (await warn(message, 'Resume in Terminal'))
          await run('resumeInTerminal', recipientOf(agent).id);
        break;
      case 'insist':
        if (await warn(message, text === null ? 'Resume Anyway' : 'Send Anyway'))
          this.send(agent, { ...request, ...next.override });
        break;
      case 'read-log':
        if (await showError(message, 'Open Driver Log')) await run('openDriverLog');
        break;
      case 'try-again': {
        const kept = this.drafts.get(placeOf(isPlainMessage), agent) === text;
        if (await showError(kept ? `${message} Your text is kept.` : message, 'Try Again'))
          await run(text === null ? 'resumeAgent' : isPlainMessage ? 'sendMessage' : 'reviveAgent');
      }
    }
  }
}

function revivalHint(agent: Agent): string {
  if (offersRevival(agent)) return 'This message revives it.';
  return isDriven(agent)
    ? 'It is running, so it needs no reviving. To write to it, use Send Message.'
    : 'This message starts its next turn.';
}

function placeOf(isPlainMessage?: boolean): DraftPlace {
  return isPlainMessage ? 'message' : 'revive';
}
