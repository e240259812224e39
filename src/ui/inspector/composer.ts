import { wasTaken, type Outcome } from '../../core/model/outcome';
import type { FleetClient } from '../../worker/client';
import type { Drafts } from '../drafts';
import { completeStepIfRevived } from '../walkthrough';
import type { Subject, ToPage } from './protocol';

const MAYBE_SENT = 'Sending this text was cut short, so the agent may have it already.';

/** The extension's side of the inspector's message box. It keeps a draft until the harness accepts it. */
export class Composer {
  /** The keys of the agents with a message on its way to the harness. */
  private readonly sending = new Set<string>();
  /** The stored draft that the page is known to hold. */
  private shown: { key: string; text: string } | null = null;
  /** By agent, the last text that was withheld as a duplicate. Sending it again overrides that. */
  private readonly withheld = new Map<string, string>();

  constructor(
    private readonly client: FleetClient,
    private readonly drafts: Drafts,
    private readonly post: (message: ToPage) => void,
  ) {}

  /** Returns the box's initial state for an agent. */
  open({ key }: Subject): { draft: string; sending: boolean } {
    this.shown = { key, text: this.drafts.get('composer', { key }) ?? '' };
    return { draft: this.shown.text, sending: this.sending.has(key) };
  }

  async keep(key: string, text: string): Promise<void> {
    await this.drafts.set('composer', { key }, text);
    if (this.shown?.key === key) this.shown.text = text;
  }

  /** Empties the box if another window has sent the draft that it holds. */
  followOtherWindows(): void {
    const { shown } = this;
    if (!shown?.text || this.drafts.get('composer', shown) !== undefined) return;
    this.post({ type: 'taken', ...shown });
    shown.text = '';
  }

  /** Checks whether a send that a reload interrupted reached the agent, and if so drops its draft. */
  async recover(subject: Subject): Promise<void> {
    const { key } = subject;
    const since = this.drafts.get('sending', subject);
    if (since === undefined || this.sending.has(key)) return;
    const text = this.drafts.get('composer', subject) ?? '';
    const delivery = await this.client.calls.delivery(subject, text, Number(since));
    if (wasTaken({ delivery })) await this.drop(key, text);
    else if (delivery === 'unknown') this.post({ type: 'outcome', key, sentence: MAYBE_SENT });
    if (delivery !== 'unknown') await this.drafts.set('sending', subject, '');
  }

  async send(subject: Subject, text: string): Promise<void> {
    const { key, source, id } = subject;
    const startedAt = Date.now();
    const before = this.client.mirror.agent(key);
    const evenIfAlreadySent = this.withheld.get(key) === text;
    this.withheld.delete(key);
    this.sending.add(key);
    await this.drafts.set('sending', subject, String(startedAt));
    let unlocked: Promise<void> | undefined;
    const show = async (outcome: Outcome): Promise<void> => {
      // Unlock only on the first outcome, since the box may hold a new text when later ones come.
      await (unlocked ??= this.unlock(subject, text, outcome));
      completeStepIfRevived(before, outcome);
      const withheld = outcome.kind === 'withheld';
      if (withheld) this.withheld.set(key, text);
      const sentence = outcome.sentence + (withheld ? ' Send again to insist.' : '');
      this.post({ type: 'outcome', key, sentence });
    };
    const request = { source, id, text, startedAt, isPlainMessage: true, evenIfAlreadySent };
    await show(await this.client.revive(request, (interim) => void show(interim)));
  }

  private async unlock(subject: Subject, text: string, outcome: Outcome): Promise<void> {
    if (wasTaken(outcome)) await this.drop(subject.key, text);
    // Delivery is unknown when the window is closing, so the marker stays for `recover`.
    if (outcome.delivery !== 'unknown') await this.drafts.set('sending', subject, '');
    this.sending.delete(subject.key);
    this.post({ type: 'unlock', key: subject.key });
  }

  private async drop(key: string, text: string): Promise<void> {
    await this.keep(key, '');
    this.post({ type: 'taken', key, text });
  }
}
