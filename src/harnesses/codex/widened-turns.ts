/** Remembers the turns that a revival began with wider permissions than their thread had. */

import { join } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import type { JsonObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { Store } from '../../system/store';

/** Such a turn is its thread's newest, so the next revival would take its permissions for the person's choice. */
export class WidenedTurns {
  /** What each was allowed in addition, by turn id. */
  private readonly store: Store;

  constructor(private readonly machine: Machine) {
    this.store = new Store(join(stateDirectory(machine.env), 'codex-widened-turns.json'));
  }

  async add(turn: JsonObject, wider: string): Promise<void> {
    try {
      await this.store.update((entries) => entries.set(String(turn.turn_id), wider));
    } catch (error) {
      this.machine.log.warn(`A widened turn cannot be remembered: ${errorMessage(error)}`);
    }
  }

  /** Throws a `Refusal` that offers the terminal if this `turn_context` is one of them. */
  refuse(turn: JsonObject | null): void {
    const wider = turn && this.store.read().get(String(turn.turn_id));
    if (!wider) return;
    throw new Refusal(
      `Its last revival came up with ${wider}, which it did not have before. Check Codex's config, and send its next message from Codex.`,
      { terminal: true },
    );
  }
}
