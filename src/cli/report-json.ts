import type { Entry, Report } from '../core/model/report';
import type { Revival } from '../core/model/revival';
import { spendJson } from '../core/model/spend';
import type { LeftoverProcess } from '../core/model/vocabulary';
import { agentJson, isoTime, serialise } from '../core/wording/json';
import { lastWordsJson } from './json';

/** `leftovers` are in the order of the report's entries. */
export function reportJson(report: Report, leftovers: readonly LeftoverProcess[][]): string {
  const { since, problems, totals, entries, projects, models } = report;
  const revivals = entries
    .flatMap((entry) => entry.revivals.map((revival) => ({ entry, revival })))
    .sort((a, b) => a.revival.triedAt - b.revival.triedAt);
  return serialise(
    {
      since: new Date(since).toJSON(),
      problems: [...problems, ...totals.problems],
      totals: spendJson(totals),
      agents: entries.map((entry, index) => ({
        ...agentJson(entry.agent, leftovers[index] ?? []),
        outcome: entry.outcome,
        ...lastWordsJson(entry.agent),
        spend: spendJson(entry.spend),
        familySpend: spendJson(entry.familySpend),
      })),
      revivals: revivals.map(({ entry, revival }) => revivalJson(entry, revival)),
      projects: projects.map(({ path, spend }) => ({ project: path, spend: spendJson(spend) })),
      models: models.map(({ name, spend }) => ({ model: name, spend: spendJson(spend) })),
    },
    2,
  );
}

function revivalJson({ agent }: Entry, revival: Revival): object {
  const { cause, failure, diedAt, triedAt, revivedAt, attempts, unattended, reason } = revival;
  const { harness, source, id, name } = agent;
  const isTimed = diedAt !== null && revivedAt !== null;
  return {
    ...{ harness, source, id, name, cause, failure },
    diedAt: isoTime(diedAt),
    triedAt: isoTime(triedAt),
    revivedAt: isoTime(revivedAt),
    deadSeconds: isTimed ? Math.max(0, Math.round((revivedAt - diedAt) / 1000)) : null,
    ...{ attempts, unattended, reason },
  };
}
