/** Tells a channel, such as a webhook, all that a person who is away should hear. */

import { hostname } from 'node:os';
import { join } from 'node:path';
import { fileNameFor } from '../../system/claim';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/log';
import { stateDirectory, type Environment } from '../../system/paths';
import type { FleetEvent } from '../model/event';
import type { Deed } from '../model/keep-alive';
import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { alarmEvent, decisionEvent, outcomeEvent, quietEvent } from '../wording/events';
import { eventJson } from '../wording/json';
import { HEADINGS, messageText, withoutQuotes } from '../wording/messages';
import { pastText } from '../wording/notifications';
import { followBlindness } from './blindness';
import { agentsOf, followDeeds } from './deeds';
import type { PastSummary } from './first-sight';
import { Outbox, type Channel } from './outbox';
import { QuietAgents } from './quiet';
import { AlarmTeller } from './teller';
import { ToldAlarms } from './told';

/** Keeps a message under the size that receivers accept. */
const MOST_EVENTS = 500;

export interface TellingOptions {
  env: Environment;
  log: Log;
  reportProblem: (problem: string) => void;
  quietMinutes: () => number;
  /** The person lets agents' own words leave the machine. */
  withQuotes: boolean;
}

/** Starts to tell a channel of everything but the demo. All processes that tell the same one act as one. */
export function tellChannel(
  mirror: FleetMirror,
  channel: Channel,
  { env, log, reportProblem, quietMinutes, withQuotes }: TellingOptions,
): { dispose(): void } {
  const folder = join(stateDirectory(env), 'destinations', fileNameFor(channel.identity));
  const told = new ToldAlarms(join(folder, 'told.json'));
  const outbox = new Outbox(join(folder, 'outbox'), channel, reportProblem);
  const shown = (agent: Agent): Agent => (withQuotes ? agent : withoutQuotes(agent));
  const wants = (source: string): boolean =>
    !mirror.sources.some(({ location, demo }) => demo && location === source);

  /** `listed` are the events that get a line in the text. */
  const post = (heading: string, events: readonly FleetEvent[], listed = events): void =>
    outbox.add({
      text: messageText(hostname(), heading, listed),
      events: events.slice(0, MOST_EVENTS).map((event) => eventJson(event)),
    });

  const alarmEvents = (agents: readonly Agent[]): FleetEvent[] =>
    agents
      .map(shown)
      .map((agent) =>
        agent.decision?.kind === 'gave-up'
          ? decisionEvent(agent, agent.decision, Date.now())
          : alarmEvent(agent, Date.now()),
      );

  const tellPast = ({ source, sessions, alarms, lapsed }: PastSummary): void =>
    post(pastText(source.label, sessions, alarms.length, lapsed), alarmEvents(alarms), []);

  const tellQuiet = (agents: readonly Agent[]): void => {
    const events = agents.map((agent) => quietEvent(shown(agent), Date.now()));
    post(HEADINGS.quiet(events.length), events);
  };

  const tellDeeds = (deeds: readonly Deed[]): void => {
    const events = deeds.flatMap((deed) => {
      const facts = withQuotes ? deed.outcome : { ...deed.outcome, detail: undefined };
      return agentsOf(deed, mirror)
        .filter(({ source }) => wants(source))
        .flatMap((agent) => outcomeEvent(shown(agent), facts, deed.endedAt) ?? []);
    });
    const agents = new Set(events.map(({ agent }) => agent?.key));
    if (agents.size > 0) post(HEADINGS.deeds(agents.size), events);
  };

  const parts = [
    outbox,
    new AlarmTeller(
      mirror,
      {
        told,
        wants,
        isOn: () => true,
        delayMs: () => 0,
        tell: (agents) => post(HEADINGS.alarms(agents.length), alarmEvents(agents)),
        tellPast,
        reportProblem,
      },
      log,
    ),
    new QuietAgents(mirror, quietMinutes, (agents) => {
      const wanted = agents.filter(({ source }) => wants(source));
      told
        .claimQuiet(wanted, tellQuiet)
        .catch((error: unknown) => reportProblem(errorMessage(error)));
    }),
    followDeeds(mirror, told, ({ deeds }) => tellDeeds(deeds), reportProblem),
    followBlindness(
      mirror,
      told,
      (events) => post(HEADINGS.sight(events.some(({ event }) => event === 'blind')), events),
      reportProblem,
    ),
  ];
  return { dispose: () => parts.forEach((part) => part.dispose()) };
}
