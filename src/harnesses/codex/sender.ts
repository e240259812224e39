/** Chooses how a message reaches a thread, so that it never gets a second writer or wider permissions. */

import type { Consent } from '../../core/model/actions';
import type { Caution } from '../../core/model/decision';
import { Refusal, type Launch, type Route, type Sender } from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { ifReadable } from '../../system/files';
import { asObject } from '../../system/json';
import { requireFolder } from '../kit/programs';
import { cautionsAbout } from './cautions';
import type { Thread } from './format';
import { holdersNow, kindOfHolder, type Holder, type Holders } from './holders';
import type { Home } from './home';
import { consentFor, pinsOf, requireUnchanged } from './pins';
import { Program } from './program';
import { reachOf } from './reach';
import { settingsOf, type RecordedSettings } from './settings';

interface Channel {
  consent: Consent | undefined;
  send(text: string): Promise<void>;
}

export class CodexSender implements Sender {
  constructor(private readonly home: Home) {}

  /** The channel is found again at the moment of sending, since holders come and go. */
  async route(id: string, launch: Launch): Promise<Route> {
    const { path, machine, catalogue, liveness } = this.home;
    const { consent } = await this.findChannel(catalogue.require(id), liveness.holders, launch);
    const send = async (text: string): Promise<void> => {
      const thread = catalogue.require(id);
      const holders = await holdersNow(path, machine, thread);
      const channel = await this.findChannel(thread, holders, launch).catch((error: unknown) => {
        // Only a refusal tells the journal that nothing was sent.
        throw error instanceof Refusal ? error : new Refusal(errorMessage(error));
      });
      if (channel.consent && !consent)
        throw new Refusal('Its permissions have changed meanwhile. Try again.');
      await channel.send(text);
    };
    return { consent, send };
  }

  warningFor(id: string): string | null {
    const { catalogue, liveness, bases } = this.home;
    if (liveness.holders.of(id).length > 0) return null;
    const turn = ifReadable(() => settingsOf(catalogue.require(id), bases).turn);
    const { id: profile } = asObject(turn?.active_permission_profile);
    return typeof profile === 'string' && !profile.startsWith(':')
      ? `Codex looks up the permission profile “${oneLine(profile, 40)}” by name, so later edits to it apply.`
      : null;
  }

  cautionsFor(id: string): Promise<Caution[]> {
    return Promise.resolve().then(() => cautionsAbout(this.home.catalogue.require(id), this.home));
  }

  private async findChannel(thread: Thread, holders: Holders, launch: Launch): Promise<Channel> {
    const { catalogue, liveness, bases, widenedTurns } = this.home;
    const { id, fold, problem } = thread;
    if (problem) throw new Refusal(`${problem.text}.`);
    const { relay, unreachable } = reachOf(thread, catalogue);
    if (relay) throw new Refusal('It takes messages only from its root.', { parent: relay.root });
    if (unreachable) throw new Refusal(unreachable.remedy);
    const unlocked = holders.of(id).find(({ hasLock }) => !hasLock);
    if (unlocked)
      throw new Refusal(
        `Process ${unlocked.pid} has its rollout open for writing, as an old release of Codex does. Send the message from there.`,
      );
    const settings = settingsOf(thread, bases);
    widenedTurns.refuse(settings.turn);
    const [holder] = holders.of(id);
    if (holder) return this.channelOfHost(thread, settings, holder, launch);

    const why = liveness.whyUnknown(thread, holders);
    if (why !== null)
      throw new Refusal(`Another process may have this thread: ${why}.`, { terminal: true });
    const program = new Program(this.home, launch);
    const pins = pinsOf(settings, fold.header?.provider ?? null);
    requireFolder(pins.cwd);
    return { consent: consentFor(pins.turn), send: (text) => program.resume(thread, pins, text) };
  }

  private async channelOfHost(
    thread: Thread,
    settings: RecordedSettings,
    holder: Holder,
    launch: Launch,
  ): Promise<Channel> {
    const { liveness, daemon } = this.home;
    const { id, fold } = thread;
    const kind = kindOfHolder(holder);
    if (kind === 'exec')
      throw new Refusal(
        `codex exec (process ${holder.pid}) has this thread, and takes no messages. Wait until it ends.`,
      );
    const idle = liveness.driverOf(thread).kind !== 'alive';
    requireUnchanged(settings);
    const consent = idle ? consentFor(settings.turn) : undefined;
    const statuses = await daemon.statuses([id], true).catch((error: unknown) => {
      throw new Refusal(`Codex's daemon could not be asked about it: ${errorMessage(error)}.`);
    });
    if (statuses.has(id)) return { consent, send: (text) => daemon.startTurn(id, text) };

    const elsewhere = `Send the message from process ${holder.pid}, which has the thread open.`;
    if (kind === 'unknown')
      throw new Refusal(`Its host is not known to take messages. ${elsewhere}`);
    if (fold.turn?.end?.kind === 'aborted')
      throw new Refusal(`Codex holds queued messages back after an interrupted turn. ${elsewhere}`);
    const program = new Program(this.home, launch);
    return { consent, send: (text) => program.queue(thread, text, idle) };
  }
}
