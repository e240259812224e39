import type { FleetClient } from '../../worker/client';
import { Throttle } from '../throttle';
import type { Subject, ToPage } from './protocol';
import { tablesOf } from './spend';

/** A working family's totals are added up again no more often than this. */
const REFRESH_GAP_MS = 3000;

/** Keeps the page's spend up to date: at once for a new agent, and then at a slow pace. */
export class SpendLoader {
  private wanted: { subject: Subject; revision: string } | null = null;
  private loading = Promise.resolve();
  private loaded: SpendLoader['wanted'] = null;
  private readonly refreshes = new Throttle(REFRESH_GAP_MS, () => this.load());

  constructor(
    private readonly client: FleetClient,
    private readonly post: (message: ToPage) => void,
    private readonly fail: (subject: Subject, error: unknown) => void,
  ) {}

  /** `revision` differs whenever the totals may. */
  follow(subject: Subject, revision: string): void {
    const isNew = subject !== this.wanted?.subject;
    if (!isNew && revision === this.wanted?.revision) return;
    this.wanted = { subject, revision };
    if (isNew) this.load();
    else this.refreshes.request();
  }

  /** Makes the next `follow` load at once. */
  reset(): void {
    this.wanted = null;
  }

  dispose(): void {
    this.refreshes.dispose();
  }

  /** Loads run one at a time, and each takes the newest request. */
  private load(): void {
    this.loading = this.loading.then(async () => {
      const { wanted } = this;
      if (!wanted || wanted === this.loaded) return;
      this.loaded = wanted;
      const { subject } = wanted;
      try {
        const spend = tablesOf(await this.client.calls.familySpend(subject));
        this.post({ type: 'spend', key: subject.key, spend });
      } catch (error) {
        this.fail(subject, error);
      }
    });
  }
}
