import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { ConnectionLost, isMissingMethod, type Connection } from './connection';
import { ProjectApi } from './project-api';
import { AgentStream } from './stream';

/** How often agents are listed. The call also serves as the connection's heartbeat. */
const LIST_MS = 10_000;

/** The agents of a deployment's chosen projects, as the server lists them. */
export class Catalogue {
  /** By agent id: the project's slug and then the path. */
  readonly streams = new Map<string, AgentStream>();
  /** Why a project's agents cannot be listed, by slug. */
  readonly problems = new Map<string, string>();
  private connection: Connection | null = null;
  private apis = new Map<string, ProjectApi>();
  private listedAt = -Infinity;

  constructor(
    private readonly chosen: readonly string[],
    private readonly wake: (() => void) | null,
  ) {}

  /**
   * Returns the streams of the projects that could be listed. The others may belong to a closed
   * connection.
   */
  readable(): AgentStream[] {
    return [...this.streams.values()].filter(({ project }) => !this.problems.has(project.row.slug));
  }

  /** Why nothing at all can be read, if that is so. */
  get problem(): string | null {
    const readable = this.readable();
    if (readable.some(({ problem }) => problem === null)) return null;
    return (
      readable[0]?.problem ??
      [...this.problems].map(([slug, why]) => `project ${slug}: ${why}`)[0] ??
      null
    );
  }

  /** What cannot be read, while the rest can. */
  get gap(): string | null {
    const [first, ...others] = [...this.streams].filter(([, { problem }]) => problem !== null);
    const sentences = [
      ...[...this.problems].map(([slug, why]) => `Project ${slug} cannot be read: ${why}.`),
      first && `The stream ${first[0]} cannot be read: ${first[1].problem ?? ''}.`,
      others.length > 0 && `Nor can ${countOf(others.length, 'other')}.`,
    ];
    return sentences.filter(Boolean).join(' ') || null;
  }

  invalidate(): void {
    this.listedAt = -Infinity;
    for (const stream of this.streams.values()) {
      stream.oversizedReads = 0;
      stream.markDirty();
    }
  }

  async refresh(connection: Connection, now: number): Promise<void> {
    if (connection === this.connection && Math.abs(now - this.listedAt) < LIST_MS) return;
    if (connection !== this.connection) this.apis = new Map();
    const rows = (await connection.projects()).filter(
      ({ slug }) => this.chosen.length === 0 || this.chosen.includes(slug),
    );
    this.problems.clear();
    for (const slug of this.chosen) {
      if (!rows.some((row) => row.slug === slug))
        this.problems.set(slug, 'the login has no such project');
    }
    const listed = new Set<string>();
    for (const row of rows) {
      const api = this.apis.get(row.id) ?? new ProjectApi(connection, row);
      this.apis.set(row.id, api);
      for (const id of await this.list(api)) listed.add(id);
    }
    for (const [id, stream] of this.streams) {
      if (!listed.has(id) && !this.problems.has(stream.project.row.slug)) {
        stream.close();
        this.streams.delete(id);
      }
    }
    this.connection = connection;
    this.listedAt = now;
  }

  private async list(api: ProjectApi): Promise<string[]> {
    const { slug, generation } = api.row;
    const agents = await api.listAgents().catch((error: unknown) => {
      if (error instanceof ConnectionLost) throw error;
      // In B agents are an app, which a project need not have.
      if (generation === 'B' && isMissingMethod('list', error)) return [];
      this.problems.set(slug, errorMessage(error));
      // A stub whose `get` failed fails for ever.
      this.apis.delete(api.row.id);
      api.dispose();
      return [];
    });
    return agents.map(({ path, title }) => {
      const stream = this.streams.get(slug + path) ?? new AgentStream(api, path, this.wake);
      if (stream.project !== api) stream.reattach(api);
      stream.title = title;
      this.streams.set(slug + path, stream);
      return slug + path;
    });
  }

  /** Returns the nearest listed agent above this one's path, since no event names a parent. */
  parentOf(id: string): string | null {
    const above = id.slice(0, Math.max(0, id.lastIndexOf('/')));
    if (above === '') return null;
    return this.streams.has(above) ? above : this.parentOf(above);
  }
}
