/** The calls between the extension host and the thread that does all the reading. */

import type { FamilySpend } from '../core/history/family-spend';
import type { UsageHistory } from '../core/history/usage';
import type { ActionRequest, ActionResult } from '../core/model/actions';
import type { AnswerOutcome, Pending } from '../core/model/answer';
import type { Login } from '../core/model/harness';
import type { InnerPage, Inspection, LogView, TranscriptPage } from '../core/model/inspection';
import type { KeepAliveState, Scope } from '../core/model/keep-alive';
import type { Delivery, Outcome, ToolEnding } from '../core/model/outcome';
import type { Remote, Settings } from '../core/model/settings';
import type { Agent, LeftoverProcess } from '../core/model/vocabulary';
import type { AgentRef, FleetUpdate } from '../core/monitor/fleet';
import type { AnswerRequest } from '../core/revive/answer';
import type { Candidate } from '../core/revive/candidates';
import type { RevivalRequest } from '../core/revive/plan';
import type { TimeContext } from '../core/wording/sentences';
import type { LogLevel } from '../system/log';

export interface WorkerCalls {
  configure(settings: Settings): void;
  refresh(): void;
  /** Answers, and does nothing else. */
  ping(): void;
  log(agent: AgentRef): Promise<LogView>;
  /** `revivalId` identifies the revival in calls to `progress`. */
  revive(request: RevivalRequest, revivalId: number): Promise<Outcome>;
  sendingNote(agent: AgentRef): Promise<string | null>;
  sendingWarning(agent: AgentRef): Promise<string | null>;
  findCandidates(
    alarms: readonly AgentRef[],
    named: readonly string[],
    time: TimeContext,
  ): Promise<Candidate[]>;
  delivery(agent: AgentRef, text: string, since: number): Promise<Delivery>;
  findPending(agent: AgentRef): Promise<{ agent: Agent; pending: Pending | null }>;
  answer(request: AnswerRequest): Promise<AnswerOutcome>;
  keepAlive(scope: Scope, on: boolean): Promise<void>;
  pauseRevivals(paused: boolean): Promise<void>;
  setDailyCap(cap: number): Promise<void>;
  /** Cancels the unattended revival of the agent's present alarm. */
  cancelRevival(agent: AgentRef): Promise<void>;
  runAction(source: string, request: ActionRequest): Promise<ActionResult>;
  leftovers(agents: readonly AgentRef[]): Promise<LeftoverProcess[][]>;
  endTool(agent: AgentRef, confirmed: readonly LeftoverProcess[]): Promise<ToolEnding>;
  inspect(agent: AgentRef): Promise<Inspection>;
  entriesFrom(agent: AgentRef, position: number): Promise<InnerPage>;
  olderEntries(agent: AgentRef, before: number): Promise<TranscriptPage>;
  usageHistory(agent: AgentRef): Promise<UsageHistory>;
  familySpend(agent: AgentRef): Promise<FamilySpend>;
  diagnose(): Promise<string>;
  locate(harness: string, address: string): string;
  logins(harness: string): Login[];
  projects(remote: Remote): Promise<string[]>;
}

/** What a revival may need from the person. */
export interface Prompts {
  confirmAttached(name: string, warnings: readonly string[]): Promise<boolean>;
  /** `asker` is the agent whose question it is. */
  choose(question: string, options: readonly string[], asker?: Agent): Promise<number | null>;
  reportFailure(sentence: string): void;
}

export interface EditorCalls extends Prompts {
  update(update: FleetUpdate): void;
  updateKeepAlive(state: KeepAliveState, withUpdate: boolean): void;
  writeLog(level: LogLevel, line: string): void;
  progress(revivalId: number, interim: Outcome): void;
}
