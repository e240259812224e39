/** Makes a `Source` for a harness that keeps line logs. `docs/adding-a-harness.md` is the guide to it. */

import type { ActionRunner, Answerer, Sender, Source } from '../../core/model/harness';
import type { Fold } from './format';
import { SessionHistory, type Transcript } from './history';
import { SessionPoller, type PollerParts } from './poller';

export interface SourceParts<F extends Fold> extends PollerParts<F> {
  label: string;
  transcript: Transcript<F>;
  sender: Sender & { close?(): void };
  actions?: ActionRunner;
  answerer?: Answerer;
}

export function createSource<F extends Fold>(parts: SourceParts<F>): Source {
  const { label, catalogue, liveness, transcript, sender, actions, answerer } = parts;
  const poller = new SessionPoller(parts);
  return {
    label,
    poller,
    history: new SessionHistory(catalogue, transcript, poller),
    sender,
    actions,
    answerer,
    close: () => {
      liveness.close?.();
      sender.close?.();
    },
  };
}
