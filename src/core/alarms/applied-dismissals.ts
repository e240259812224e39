import type { FleetMirror } from '../monitor/mirror';
import { isDismissed, type Dismissals, type Dismissed } from './dismissals';
import { Recoveries } from './recoveries';

/** Keeps a mirror up to date with the stored dismissals, and removes those of agents that recover. */
export class AppliedDismissals {
  private dismissed: Dismissed = new Map();
  private readonly recoveries: Recoveries;
  private readonly subscription: { dispose(): void };

  constructor(
    private readonly mirror: FleetMirror,
    private readonly dismissals: Dismissals,
    private readonly report: (error: unknown) => void,
    { readOnly = false } = {},
  ) {
    this.recoveries = new Recoveries(mirror, (agents) => {
      const ended = agents.filter(({ key }) => this.dismissed.has(key));
      if (ended.length > 0 && !readOnly) dismissals.remove(ended).then(() => this.reload(), report);
    });
    this.subscription = dismissals.store.onChange(() => this.reload());
    this.reload();
  }

  reload(): void {
    const before = this.dismissed;
    try {
      this.dismissed = this.dismissals.read();
    } catch (error) {
      this.report(error);
      this.dismissed = new Map();
    }
    const after = this.dismissed;
    this.recoveries.await(after.keys());
    const keys = new Set([...before.keys(), ...after.keys()]);
    this.mirror.applyDismissals(
      (agent) => isDismissed(agent, after),
      [...keys].filter((key) => before.get(key) !== after.get(key)),
    );
  }

  dispose(): void {
    this.recoveries.dispose();
    this.subscription.dispose();
  }
}
