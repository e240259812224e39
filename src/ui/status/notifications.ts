import * as vscode from 'vscode';
import { incidentOf, isUntold } from '../../core/alarms/incidents';
import { byUrgency, deservesNotification } from '../../core/alarms/urgency';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { whyMessageWontHelp } from '../../core/revive/eligibility';
import { notificationText } from '../../core/wording/notifications';
import type { Choices } from '../choices';
import { notifies } from '../configuration';
import { withoutLinks } from '../escape';

/** Drivers killed together are confirmed up to a grace apart, so a burst ends after a longer lull. */
const LULL_MS = 3000;
const LONGEST_BURST_MS = 12_000;
/** Lets the window that the person is looking at go first. */
const UNFOCUSED_DELAY_MS = 1500;

/** Tells the person of each new alarm once, across all windows and restarts. */
export class Notifier implements vscode.Disposable {
  private seen = new Map<string, string>();
  private burst: { began: number; timer: NodeJS.Timeout } | null = null;
  private readyAt: number | null = null;
  private readonly subscription: { dispose(): void };

  constructor(
    private readonly mirror: FleetMirror,
    private readonly choices: Choices,
  ) {
    this.subscription = mirror.onChange(() => this.notice());
  }

  dispose(): void {
    clearTimeout(this.burst?.timer);
    this.subscription.dispose();
  }

  private alarms(): Agent[] {
    return [...this.mirror.alarming.values()].filter(deservesNotification);
  }

  private notice(): void {
    if (this.mirror.receiving) return;
    const now = performance.now();
    const opening = this.readyAt === null;
    if (this.mirror.ready) this.readyAt ??= now;
    const earlier = this.seen;
    this.seen = new Map(this.alarms().map((agent) => [agent.key, incidentOf(agent)]));
    const fresh = [...this.seen].some(([key, incident]) => earlier.get(key) !== incident);
    if (!fresh && !(opening && this.burst)) return;
    const began = this.burst?.began ?? now;
    // The summary on opening waits for every source, as far as a burst may last.
    const wait =
      Math.min(this.readyAt === null ? Infinity : LULL_MS, began + LONGEST_BURST_MS - now) +
      (vscode.window.state.focused ? 0 : UNFOCUSED_DELAY_MS);
    clearTimeout(this.burst?.timer);
    const onOpening = began - (this.readyAt ?? began) < LULL_MS;
    this.burst = { began, timer: setTimeout(() => void this.tell(onOpening), wait) };
  }

  private async tell(onOpening: boolean): Promise<void> {
    this.burst = null;
    // A window that tells nobody must leave the telling to the others.
    if (!notifies()) return;
    const alarms = this.alarms();
    const untold = await this.choices.told
      .update((told) => {
        const fresh = alarms.filter((agent) => isUntold(agent, told.get(agent.key)));
        for (const agent of fresh) told.set(agent.key, incidentOf(agent));
        return fresh;
      })
      // Better told twice than never.
      .catch((error: unknown) => (this.choices.report(error), alarms));
    const [first] = untold.sort(byUrgency);
    if (!first) return;
    const helped = untold.filter((agent) => whyMessageWontHelp(agent) === null);
    const single = untold.length === 1;
    const actions = [
      ...(helped.length === 0
        ? []
        : [
            {
              title: single ? 'Revive' : 'Revive All',
              command: single ? 'reviveAgent' : 'reviveAll',
            },
          ]),
      { title: 'Open Log', command: 'openDriverLog' },
      { title: 'Show', command: 'findAgent' },
    ];
    const choice = await vscode.window.showWarningMessage(
      withoutLinks(notificationText(untold, onOpening)),
      ...actions,
    );
    if (choice)
      await vscode.commands.executeCommand(`foundling.${choice.command}`, {
        source: first.source,
        id: first.id,
        keys: untold.map(({ key }) => key),
      });
  }
}
