import type { History } from '../../core/model/harness';
import type {
  InnerPage,
  Inspection,
  LogView,
  TranscriptPage,
  UsagePoint,
} from '../../core/model/inspection';
import type { AgentCalls, CallQuery } from '../../core/model/spend';
import type { Query, Searchables } from '../../core/model/search';
import { openBranch } from './branch-files';
import { StepCalls } from './calls';
import { logOf } from './evidence';
import { searchable } from './search';
import { inspect, readPage, readPageFrom, type Transcript } from './transcript';
import { UsageHistories } from './usage-history';
import type { Workspace } from './workspace';

/** Reads what a workspace's agents have done, for the log page and the inspector. */
export class WorkspaceHistory implements History {
  private readonly usageHistories = new UsageHistories();
  private readonly stepCalls = new StepCalls((id) => this.workspace.pathsOf(id));

  constructor(private readonly workspace: Workspace) {}

  log(id: string): Promise<LogView> {
    return Promise.resolve(logOf(this.workspace.recordOf(id)));
  }

  inspect(id: string): Promise<Inspection> {
    const record = this.workspace.recordOf(id);
    return this.withTranscript(id, (transcript) => inspect(record, transcript));
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    return this.withTranscript(id, (transcript) => readPage(transcript, before));
  }

  entriesFrom(id: string, position: number): Promise<InnerPage> {
    return this.withTranscript(id, (transcript) => readPageFrom(transcript, position));
  }

  searchable(query: Query): Promise<Searchables> {
    return searchable(this.workspace, query);
  }

  usage(id: string): Promise<UsagePoint[]> {
    return this.usageHistories.of(this.workspace.recordOf(id).paths);
  }

  calls(query: CallQuery): AsyncIterable<AgentCalls> {
    return this.stepCalls.of(query);
  }

  private withTranscript<T>(id: string, use: (transcript: Transcript) => Promise<T>): Promise<T> {
    const { git, log, nameOf } = this.workspace;
    const { paths } = this.workspace.recordOf(id);
    return git.withObjects(async (objects) =>
      use({ id, files: await openBranch(paths, objects), git, log, nameOf }),
    );
  }
}
