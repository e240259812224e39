import type { ProjectBanner } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import type { AgentStream } from './stream';
import { isNeverReleased } from './turn-phase';

const RECENT_MS = 24 * 60 * 60_000;
const NEWBORNS_CONSIDERED = 5;

/**
 * Returns a banner for each project whose recent agents are all unreleased, which points to its
 * worker.
 */
export function projectBanners(streams: Iterable<AgentStream>, now: number): ProjectBanner[] {
  const newborns = [...streams]
    .filter(
      ({ fold }) =>
        now - (fold.birth.heldAt ?? -Infinity) < RECENT_MS &&
        (!fold.unreleased || isNeverReleased(fold, now)),
    )
    .sort((a, b) => (b.fold.birth.heldAt ?? 0) - (a.fold.birth.heldAt ?? 0));
  return [...new Set(newborns.map(({ project }) => project.row.slug))].flatMap((project) => {
    const recent = newborns
      .filter((stream) => stream.project.row.slug === project)
      .slice(0, NEWBORNS_CONSIDERED);
    if (recent.length < 2 || !recent.every(({ fold }) => fold.unreleased)) return [];
    const fix = recent.some(({ fold }) => fold.skippedPatch)
      ? 'Update its config worker, whose patches iterate skips'
      : 'Redeploy its config worker';
    const detail = `${fix}. None of its last ${countOf(recent.length, 'newborn')} was released, so every turn waits 60 s.`;
    return [{ project, title: 'Worker releases no agents', detail }];
  });
}
