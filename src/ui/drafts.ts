import { join } from 'node:path';
import type { Agent } from '../core/model/vocabulary';
import { errorMessage } from '../system/errors';
import { Store } from '../system/store';

/** The box that a draft was typed in. `sending` holds no text, but the time at which the composer's was sent. */
export type DraftPlace = 'revive' | 'message' | 'composer' | 'sending';

/** What the person has typed and not yet sent, by agent. Every window of one editor shares it. */
export class Drafts {
  private readonly store: Store;

  constructor(
    folder: string,
    private readonly reportProblem: (problem: string) => void,
  ) {
    this.store = new Store(join(folder, 'drafts.json'));
  }

  get(place: DraftPlace, { key }: Pick<Agent, 'key'>): string | undefined {
    try {
      return this.store.read().get(`${place}:${key}`);
    } catch (error) {
      this.reportProblem(errorMessage(error));
      return undefined;
    }
  }

  /** An empty text deletes the draft. */
  async set(place: DraftPlace, { key }: Pick<Agent, 'key'>, text: string): Promise<void> {
    const name = `${place}:${key}`;
    await this.store
      .update((entries) => (text === '' ? entries.delete(name) : entries.set(name, text)))
      .catch((error: unknown) => this.reportProblem(errorMessage(error)));
  }

  /** Calls `listener` after any window has changed a draft. */
  onDidChange(listener: () => void): { dispose(): void } {
    return this.store.onChange(listener);
  }
}
