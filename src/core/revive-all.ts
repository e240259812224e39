import { inParallel } from '../system/parallel';
import { isTurnedAway, type Outcome } from './revival';
import type { Agent } from './vocabulary';

const AT_ONCE = 3;

export interface Campaign {
  revive(agent: Agent): Promise<Outcome>;
  /** The agent as it is now. */
  current(agent: Agent): Agent | undefined;
  cancelled(): boolean;
  report(agent: Agent, outcome: Outcome): void;
}

/** Few records name the provider, but within a source a model's family nearly always has just one. */
function providerOf({ source, context }: Agent): string {
  return `${source} ${context.model?.split(/[-/]/)[0] ?? ''}`;
}

/** Revives a few at a time, and gives up on a provider once it has refused one of them. */
export async function reviveAll(agents: readonly Agent[], campaign: Campaign): Promise<void> {
  const sent: { agent: Agent; refused: boolean }[] = [];
  const wasRefused = ({ agent, refused }: (typeof sent)[number]): boolean => {
    const now = campaign.current(agent);
    return (
      refused || (now !== undefined && isTurnedAway(now) && now.newestEntry !== agent.newestEntry)
    );
  };
  await inParallel(agents, AT_ONCE, async (agent) => {
    let outcome: Outcome;
    if (campaign.cancelled()) {
      outcome = { kind: 'failed', sentence: 'Cancelled. Nothing was sent.' };
    } else if (
      sent.some((earlier) => providerOf(earlier.agent) === providerOf(agent) && wasRefused(earlier))
    ) {
      outcome = {
        kind: 'failed',
        sentence: 'Its provider has started refusing. Nothing was sent.',
      };
    } else {
      outcome = await campaign.revive(agent);
      sent.push({ agent, refused: outcome.refused === true });
    }
    campaign.report(agent, outcome);
  });
}
