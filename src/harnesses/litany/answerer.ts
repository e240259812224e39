/** Answers a held call by yog's gesture, or else names the tool control that holds it. */

import { basename } from 'node:path';
import { parseDocument } from 'yaml';
import type { AnswerForm, WholeCall } from '../../core/model/answer';
import { Refusal, type AnswerRoute, type Answerer, type Launch } from '../../core/model/harness';
import type { Wait } from '../../core/model/vocabulary';
import { asString, parseJson } from '../../system/json';
import { decode } from '../../system/read';
import { openBranch } from './branch-files';
import { yogPathOf } from './discovery';
import { findEngine } from './engine';
import { blocksOf, entryNames } from './entries';
import { yogElsewhereAdvice } from './remedies';
import { Workflows } from './workflows';
import type { Workspace } from './workspace';
import { answerThroughYog } from './yog';

/** yog writes this above the tool control of each workspace that it owns. */
const YOG_MARK = /^# yog authors this block/m;

export class WorkspaceAnswerer implements Answerer {
  constructor(private readonly workspace: Workspace) {}

  async route(id: string, wait: Wait, launch: () => Launch): Promise<AnswerRoute> {
    const { location, refs } = this.workspace;
    const call = await this.readCall(id, wait.call?.id);
    const yogPath = yogPathOf(location, launch().env);
    const advice = yogElsewhereAdvice(id, basename(yogPath ?? location));
    const elsewhere: AnswerRoute = { call, form: { kind: 'elsewhere', advice } };
    if (yogPath === undefined) {
      const workflow = await this.readWorkflow(id);
      return YOG_MARK.test(workflow) ? elsewhere : { call, form: controlIn(workflow) };
    }
    const yog = await findEngine(location, await refs.engine(), launch()).catch(
      (error: unknown) => {
        if (error instanceof Refusal && error.missingProgram) return null;
        throw error;
      },
    );
    if (!yog) return elsewhere;
    return {
      call,
      form: { kind: 'approval' },
      give: ({ kind }) => answerThroughYog(yog, id, call.id, kind === 'allow' ? 'pass' : 'refuse'),
    };
  }

  /** Reads the call from the newest model entry, since the record keeps only its start. */
  private readCall(id: string, callId: string | undefined): Promise<WholeCall> {
    const { paths } = this.workspace.recordOf(id);
    return this.workspace.git.withObjects(async (objects) => {
      const files = await openBranch(paths, objects);
      const newest = entryNames(files.names).findLast(({ kind }) => kind === 'model');
      const entry = newest && (await files.read(`messages/${newest.file}`));
      const block = blocksOf(entry && parseJson(entry.text)).find(
        (candidate) => candidate.type === 'tool_use' && candidate.id === callId,
      );
      if (!block || callId === undefined)
        throw new Refusal('The held call is no longer in its newest entry. Try again.');
      return { id: callId, tool: asString(block.name) ?? '', input: block.input };
    });
  }

  private readWorkflow(id: string): Promise<string> {
    const { git, refs, log } = this.workspace;
    return git.withObjects(async (objects) => {
      const commit = await new Workflows(git, refs, log).commitOf(id);
      const blob = commit === undefined ? null : await objects.read(`${commit}:workflow.yaml`);
      return blob ? decode(blob.bytes) : '';
    });
  }
}

function controlIn(workflow: string): AnswerForm {
  const command = parseDocument(workflow).getIn(['tool_control', 'command']);
  return { kind: 'control', control: asString(command) };
}
