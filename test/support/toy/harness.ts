/** A whole harness on the kit, and the example of `docs/adding-a-harness.md`. */

import { basename, join } from 'node:path';
import {
  Refusal,
  type Launch,
  type LocalHarness,
  type Route,
} from '../../../src/core/model/harness';
import type { Entry, UsagePoint } from '../../../src/core/model/inspection';
import { Catalogue } from '../../../src/harnesses/kit/catalogue';
import { callBlock, textBlocks } from '../../../src/harnesses/kit/entries';
import type { Fold, Format } from '../../../src/harnesses/kit/format';
import type { Transcript } from '../../../src/harnesses/kit/history';
import type { Liveness } from '../../../src/harnesses/kit/liveness';
import { changedKeys } from '../../../src/harnesses/kit/maps';
import { observationOf } from '../../../src/harnesses/kit/observation';
import { locateProgram, startDetached } from '../../../src/harnesses/kit/programs';
import type { Session } from '../../../src/harnesses/kit/session';
import { createSource } from '../../../src/harnesses/kit/source';
import { isDirectory, pathsIn, realPath } from '../../../src/system/files';
import type { JsonObject } from '../../../src/system/json';
import type { Machine } from '../../../src/system/machine';
import { homeOf, stateDirectory } from '../../../src/system/paths';
import { isRunning } from '../../../src/system/processes';
import { readText } from '../../../src/system/read';

const isMessage = ({ type }: JsonObject) => ['prompt', 'call', 'reply'].includes(String(type));

export class ToyFold implements Fold {
  name = '';
  changedAt = 0;
  newest: { type: unknown; text: string; at: string } | null = null;
  promptedAt: string | null = null;
  repliedAt: string | null = null;

  take(row: JsonObject) {
    if (row.type === 'session') this.name = String(row.name);
    if (!isMessage(row)) return;
    this.changedAt = Number(row.at);
    this.newest = { type: row.type, text: String(row.text).slice(0, 200), at: String(row.at) };
    if (row.type === 'prompt') this.promptedAt = this.newest.at;
    else this.repliedAt = this.newest.at;
  }
}

export const FORMAT: Format<ToyFold> = {
  classify: ({ name }) =>
    /^\d+$/.test(name) ? 'folder' : /\.jsonl(\.zst)?$/.test(name) ? 'session' : null,
  idOf: (path) => basename(path).split('.')[0],
  createFold: () => new ToyFold(),
  isMessage,
  badLines: 'skip',
  tailFirst: { findStart },
};

/** Stops at the prompt before the newest reply, so that `newestReply` is as a whole read gives it. */
function findStart() {
  let hasReply = false;
  return ({ type }: JsonObject) => {
    hasReply ||= type === 'call' || type === 'reply';
    return hasReply && type === 'prompt';
  };
}

/** A driver keeps its pid in `drivers/<session id>`, and a kill leaves that file behind. */
export class PidFiles implements Liveness {
  pids = new Map<string, number>();
  constructor(private readonly folder: string) {}
  activeIds = () => this.pids.keys();
  health = () => `${this.pids.size} running`;

  async poll() {
    const before = this.pids;
    const all = pathsIn(this.folder).map(
      (path) => [basename(path), Number(readText(path)?.text)] as const,
    );
    this.pids = new Map(all.filter(([, pid]) => isRunning(pid)));
    return changedKeys(before, this.pids);
  }
}

export function observe<F extends ToyFold>(session: Session<F>, pid: number | undefined) {
  const { name, newest, promptedAt, repliedAt, changedAt } = session.fold;
  const open = newest !== null && newest.type !== 'reply';
  const calls = newest?.type === 'call' && [{ id: newest.at, tool: 'sh', input: newest.text }];
  return observationOf(session, {
    name: name || session.id,
    driver: pid && open ? { kind: 'alive', streaming: !calls, pid } : { kind: 'gone' },
    endedCleanly: !open,
    debt: calls
      ? { shape: 'tool-window', calls, since: changedAt }
      : open
        ? { shape: 'mail' }
        : null,
    revision: `${newest?.type}@${newest?.at}`,
    newestEntry: newest && `${newest.type}@${newest.at}`,
    newestReply: repliedAt,
    newestRun: promptedAt,
  });
}

export const TRANSCRIPT: Transcript<ToyFold> = {
  entries: (rows) => ({
    entries: [...rows]
      .filter(({ row }) => isMessage(row))
      .map(({ row, position }): Entry => ({
        position,
        time: Number(row.at),
        kind: row.type === 'prompt' ? 'mail' : 'model',
        from: row.type === 'prompt' ? 'user' : 'model',
        blocks:
          row.type === 'call'
            ? [callBlock(String(row.at), 'sh', row.text)]
            : textBlocks(String(row.text)),
      })),
  }),
  createUsageFold() {
    const points: UsagePoint[] = [];
    const take = ({ tokens }: JsonObject) => {
      if (typeof tokens === 'number') points.push({ tokens, window: null, model: null, marks: [] });
    };
    return { points, take };
  },
};

export class Toy implements LocalHarness {
  readonly name = 'toy';
  readonly programs = ['toy'];
  constructor(private readonly machine: Machine) {}
  findProgram = locateProgram;
  defaultRoots = () => [join(homeOf(this.machine.env), '.toy')];
  sourceFolders = (root: string) => [join(root, 'turns')];
  sourcesIn = (root: string) => (isDirectory(join(root, 'turns')) ? [realPath(root)] : []);
  sourcesNear = () => [];

  open(home: string, wake: (() => void) | null) {
    const { log, env: ownEnv } = this.machine;
    const catalogue = new Catalogue({
      root: join(home, 'turns'),
      format: FORMAT,
      log,
      staysOpen: wake !== null,
    });
    const liveness = new PidFiles(join(home, 'drivers'));
    const route = async (id: string, launch: Launch): Promise<Route> => {
      const [program] = this.findProgram('toy', launch);
      if (!program) throw new Refusal('toy was not found on PATH.', { missingProgram: true });
      if (liveness.pids.has(id)) throw new Refusal('It has a driver already.');
      const env = { ...launch.env, TOY_HOME: home };
      const options = { env, cwd: home, log: join(stateDirectory(ownEnv), 'toy.log') };
      return {
        send: async (input) =>
          void (await startDetached(program, [catalogue.require(id).path], { ...options, input })),
      };
    };
    return createSource({
      label: basename(home),
      catalogue,
      liveness,
      observe: (session) => observe(session, liveness.pids.get(session.id)),
      transcript: TRANSCRIPT,
      sender: { route },
    });
  }
}
