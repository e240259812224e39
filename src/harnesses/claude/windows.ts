/** Context windows. A transcript records none, so the installed program is asked, when the person says so. */

import { dirname, join } from 'node:path';
import { ASK_WINDOW, type Action } from '../../core/model/actions';
import { Refusal } from '../../core/model/harness';
import type { Usage } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { changeTokenOfPaths } from '../../system/files';
import { asObject, asPositive, asString, parseObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { Store } from '../../system/store';
import { makePrivateFolder } from '../../system/write';
import type { SessionFold } from './fold';
import type { Program } from './program';

export const ASK_CLAUDE: Action = {
  ...ASK_WINDOW,
  confirmation: {
    verb: 'Ask',
    question: 'Ask Claude Code for this model’s context window?',
    detail:
      'It makes no model call, but sends about 30 token-count requests to your provider. The answer is remembered for this model and version.',
  },
};

const MODEL_NAME = /^\w[\w.:/@-]*(\[\w+\])?$/;
/** A run that keeps no transcript, and starts none of the person's hooks or MCP servers. */
const ASKING_FLAGS = [
  ...['-p', '--input-format=stream-json', '--output-format=stream-json', '--verbose'],
  ...['--no-session-persistence', '--strict-mcp-config', '--settings={"disableAllHooks":true}'],
];
const QUESTION = {
  type: 'control_request',
  request_id: '1',
  request: { subtype: 'get_context_usage' },
};

type Subject = Pick<SessionFold, 'model' | 'version'>;

/** The answers so far, by model and version, which every window and command shares. */
export class Windows {
  private readonly store: Store;
  private answers = new Map<string, string>();
  private token = '-';

  constructor(private readonly machine: Machine) {
    this.store = new Store(join(stateDirectory(machine.env), 'claude-windows.json'));
  }

  /** Reads the answers again if they have changed, and returns whether it did so. */
  refresh(): boolean {
    const token = changeTokenOfPaths([this.store.path]);
    if (token === this.token) return false;
    this.token = token;
    try {
      this.answers = this.store.read();
    } catch (error) {
      this.machine.log.warn(errorMessage(error));
    }
    return true;
  }

  usageOf({ model, version, tokens }: Subject & Pick<Usage, 'tokens'>): Usage {
    const answer = parseObject(this.answers.get(keyOf({ model, version })) ?? '{}');
    const [window, threshold] = [asPositive(answer.window), asPositive(answer.threshold)];
    if (window === null)
      return {
        model,
        tokens,
        window,
        compactAt: null,
        windowHint: 'Claude Code can be asked for it.',
      };
    return {
      model,
      tokens,
      window,
      compactAt: threshold === null ? null : Math.floor((100 * threshold) / window),
      due: threshold !== null && tokens !== null && tokens >= threshold,
      note:
        answer.version === version
          ? undefined
          : `The window is as Claude Code ${asString(answer.version) ?? ''} gave it, not the release that wrote this.`,
    };
  }

  /** Asks for a session's window, and keeps the answer for its version and for the installed one. */
  async ask({ model, version }: Subject, program: Program): Promise<void> {
    if (model === null || !MODEL_NAME.test(model))
      throw new Refusal(`"${oneLine(model ?? '')}" is not a model name that can be asked about.`);
    // An empty folder has no project settings to act on.
    const folder = join(dirname(this.store.path), 'claude-empty');
    makePrivateFolder(folder);
    const [installed = null] =
      /\d+\.\d+\.\d+/.exec(await program.output(['--version'], folder)) ?? [];
    const args = [...ASKING_FLAGS, `--model=${model}`];
    const lines = (await program.output(args, folder, `${JSON.stringify(QUESTION)}\n`)).split('\n');
    const reply = asObject(
      lines.map(parseObject).find(({ type }) => type === 'control_response')?.response,
    );
    const facts = asObject(reply.response);
    const window = asPositive(facts.maxTokens);
    if (window === null)
      throw new Refusal(
        `Claude Code did not tell the window: ${oneLine(asString(reply.error) ?? 'it gave no figure')}.`,
      );
    // A retired model is silently replaced by the default one.
    const isAnother = typeof facts.model === 'string' && !model.startsWith(facts.model);
    if (isAnother || facts.autocompactSource === 'unknown-model')
      throw new Refusal(
        `Claude Code does not know ${model}, and could only guess. Declare its window in foundling.contextWindows.`,
      );
    const threshold = facts.isAutoCompactEnabled === false ? null : facts.autoCompactThreshold;
    const answer = JSON.stringify({ window, threshold, version: installed });
    await this.store.update((answers) => {
      for (const one of [version, installed]) answers.set(keyOf({ model, version: one }), answer);
    });
  }
}

function keyOf({ model, version }: Subject): string {
  return [model, version].join(' ');
}
