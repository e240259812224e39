import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import { whyUnsendable } from '../../core/revive/eligibility';
import type { Drafts, DraftPlace } from '../drafts';
import { withoutLinks } from '../escape';

interface MessageBox {
  title: string;
  prompt: string;
  /** What the box holds when there is no draft. */
  suggestion: string;
}

/** Asks for one line of text, and keeps it as a draft however the box is closed. Undefined on Escape. */
export async function askForMessage(
  drafts: Drafts,
  place: DraftPlace,
  owner: Pick<Agent, 'key'>,
  { title, prompt, suggestion }: MessageBox,
): Promise<string | undefined> {
  const box = vscode.window.createInputBox();
  box.title = withoutLinks(title);
  box.prompt = withoutLinks(prompt);
  box.value = drafts.get(place, owner) ?? suggestion;
  box.ignoreFocusOut = true;
  const accepted = await new Promise<boolean>((resolve) => {
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(() => {
      box.validationMessage = whyUnsendable(box.value) ?? undefined;
      if (box.validationMessage === undefined) resolve(true);
    });
    box.onDidHide(() => resolve(false));
    box.show();
  });
  const text = box.value;
  box.dispose();
  await drafts.set(place, owner, text === suggestion ? '' : text);
  return accepted ? text : undefined;
}
