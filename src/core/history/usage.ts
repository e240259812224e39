import type { UsagePoint } from '../model/inspection';
import type { AgentRef, Fleet } from '../monitor/fleet';

/** Roughly how many points a chart gets, which is about its width in pixels. */
const CHART_POINTS = 300;

/** `call` counts from 1. */
export type ChartPoint = UsagePoint & { call: number };

export interface UsageHistory {
  points: ChartPoint[];
  calls: number;
}

export async function usageHistory(fleet: Fleet, { source, id }: AgentRef): Promise<UsageHistory> {
  const points = await fleet.source(source).history.usage(id);
  return { points: downsample(points), calls: points.length };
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
