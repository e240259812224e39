import { pacer } from '../../system/pace';
import { descendantsOf } from '../model/family';
import type { UsagePoint } from '../model/inspection';
import type { AgentRef, Fleet } from '../monitor/fleet';

/** Roughly how many points a chart gets, which is about its width in pixels. */
const CHART_POINTS = 300;

/** `call` counts from 1. */
export type ChartPoint = UsagePoint & { call: number };

export interface UsageHistory {
  points: ChartPoint[];
  calls: number;
  spent: number;
  descendants: number;
  spentByDescendants: number;
}

export async function usageHistory(fleet: Fleet, { source, id }: AgentRef): Promise<UsageHistory> {
  const spentIn = (points: readonly UsagePoint[]): number =>
    points.reduce((sum, { spent }) => sum + spent, 0);
  const below = descendantsOf(
    id,
    fleet.agentsIn(source).filter(({ parent }) => parent !== null),
  );
  const pace = pacer();
  let spentByDescendants = 0;
  for (const descendant of below) {
    spentByDescendants += spentIn(await fleet.source(source).history.usage(descendant));
    await pace();
  }
  const points = await fleet.source(source).history.usage(id);
  return {
    points: downsample(points),
    calls: points.length,
    spent: spentIn(points),
    descendants: below.length,
    spentByDescendants,
  };
}

/** Keeps an even sample, the newest point, and the points around each mark or change of model. */
function downsample(points: readonly UsagePoint[]): ChartPoint[] {
  const stride = Math.ceil(points.length / CHART_POINTS);
  return points.flatMap((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    const notable =
      !next || point.marks.length + next.marks.length > 0 || point.model !== previous?.model;
    return notable || index % stride === 0 ? [{ ...point, call: index + 1 }] : [];
  });
}
