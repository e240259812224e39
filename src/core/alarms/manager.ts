import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/log';
import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { countOf } from '../wording/text';
import { AppliedDismissals } from './applied-dismissals';
import type { Dismissals } from './dismissals';
import { AlarmTeller, type Destination } from './teller';

/** A window's alarms: it applies and changes dismissals, and tells each alarm once. */
export class AlarmManager {
  private readonly applied: AppliedDismissals;
  private readonly teller: AlarmTeller;

  constructor(
    mirror: FleetMirror,
    private readonly dismissals: Dismissals,
    private readonly destination: Destination,
    private readonly log: Log,
  ) {
    this.applied = new AppliedDismissals(mirror, dismissals, (error) => this.report(error));
    this.teller = new AlarmTeller(mirror, destination, log);
  }

  async dismiss(agents: readonly Agent[]): Promise<void> {
    await this.dismissals.add(agents);
    for (const { key } of agents) this.log.info(`Dismissed the alarm of ${key}.`);
    this.applied.reload();
  }

  async restoreDismissed(): Promise<void> {
    await this.dismissals.clear();
    this.log.info('Restored every dismissed alarm.');
    this.applied.reload();
  }

  /** Takes over what release 0.1.0 dismissed in this editor. After a failure, the next start tries again. */
  async migrateDismissals(editorFolder: string): Promise<void> {
    try {
      const count = await this.dismissals.migrateFrom(editorFolder);
      if (count === 0) return;
      this.log.info(`Moved ${countOf(count, 'dismissal')} to ${this.dismissals.store.path}.`);
      this.applied.reload();
    } catch (error) {
      this.destination.reportProblem(`Earlier dismissals were not moved: ${errorMessage(error)}`);
    }
  }

  /** Notes that the person is being asked the agent's permission requests, which then need no telling. */
  markAsked(agent: Agent): void {
    this.destination.told.markAsked(agent).catch((error: unknown) => this.report(error));
  }

  dispose(): void {
    this.applied.dispose();
    this.teller.dispose();
  }

  private report(error: unknown): void {
    this.destination.reportProblem(errorMessage(error));
  }
}
