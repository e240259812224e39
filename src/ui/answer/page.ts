/** The page that shows what an agent waits for. Nothing on it is chosen or focused, so a stray key answers nothing. */

import { randomBytes } from 'node:crypto';
import type { AnswerForm, Pending, Question } from '../../core/model/answer';
import { controlAdvice, questionsOf, visible, visibleLine } from '../../core/wording/answering';

/** What a button asks for: a kind of answer, or a place where one can be given. */
export interface PageButton {
  title: string;
  action: 'allow' | 'deny' | 'ask-again' | 'replies' | 'openHostPage' | 'resumeInTerminal';
}

const STYLE = `
body { max-width: 60em; padding: 16px 20px; line-height: 1.45; overflow-wrap: anywhere; }
h1 { margin: 0 0 12px; font-size: 1.3em; font-weight: 600; }
h2, legend { margin: 0; padding: 0; font-size: 1.05em; font-weight: 600; white-space: pre-wrap; }
fieldset { min-width: 0; margin: 0 0 20px; padding: 0; border: 0; }
pre { margin: 8px 0; padding: 10px 12px; white-space: pre-wrap; unicode-bidi: bidi-override;
  font-family: var(--vscode-editor-font-family); background: var(--vscode-textCodeBlock-background);
  border: 1px solid var(--vscode-contrastBorder, var(--vscode-panel-border)); }
pre.prose { unicode-bidi: isolate; }
label { display: flex; gap: 6px; align-items: baseline; margin: 6px 0; cursor: pointer; }
small { display: block; font-size: 0.92em; color: var(--vscode-descriptionForeground); }
input { accent-color: var(--vscode-button-background); }
textarea { box-sizing: border-box; width: 100%; margin-top: 6px; padding: 5px 7px; font: inherit; resize: vertical;
  color: var(--vscode-input-foreground); background: var(--vscode-input-background);
  border: 1px solid var(--vscode-input-border, var(--vscode-panel-border)); }
textarea::placeholder { color: var(--vscode-input-placeholderForeground); }
button { margin: 8px 8px 0 0; padding: 4px 13px; font: inherit; cursor: pointer; border-radius: 2px;
  color: var(--vscode-button-foreground); background: var(--vscode-button-background);
  border: 1px solid var(--vscode-button-border, transparent); }
button:disabled { opacity: 0.5; cursor: default; }
:focus-visible { outline: 1px solid var(--vscode-focusBorder); outline-offset: 1px; }
#problem { color: var(--vscode-errorForeground); }`;

/** Posts a button's action with the replies, and waits for a problem, which is the only message back. */
const SCRIPT = `
const editor = acquireVsCodeApi();
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const show = (problem, busy) => {
  document.getElementById('problem').textContent = problem;
  for (const button of all('button')) button.disabled = busy;
};
for (const button of all('button')) button.onclick = () => {
  const replies = all('fieldset').map((question) => ({
    chosen: all('input:checked', question).map(({ value }) => Number(value)),
    text: question.querySelector('textarea').value,
  }));
  show('', true);
  editor.postMessage({ action: button.value, replies });
};
// A question with one answer takes an option or text, so each clears the other.
for (const question of all('fieldset:has([type=radio])')) {
  const box = question.querySelector('textarea');
  box.oninput = () => all('input', question).forEach((option) => (option.checked = false));
  for (const option of all('input', question)) option.onchange = () => (box.value = '');
}
addEventListener('message', ({ data }) => show(data, false));`;

export function pageFor(title: string, pending: Pending, buttons: readonly PageButton[]): string {
  const { call, reason, form } = pending;
  const nonce = randomBytes(16).toString('hex');
  const questions = questionsOf(form);
  const advice = adviceOf(form);
  const body = [
    `<h1>${line(title)}</h1>`,
    reason !== null && `<p>Reason: ${line(reason)}</p>`,
    call && questions.length === 0 && `<h2>${line(call.tool)}</h2><pre>\n${text(call.text)}</pre>`,
    ...questions.map(questionHtml),
    advice !== null && `<p>${line(advice)}</p>`,
    ...buttons.map(({ title, action }) => `<button value="${action}">${line(title)}</button>`),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'">
<style nonce="${nonce}">${STYLE}</style>
</head>
<body>
${body.filter(Boolean).join('')}
<p id="problem" role="alert"></p>
<script nonce="${nonce}">${SCRIPT}</script>
</body>
</html>`;
}

function adviceOf(form: AnswerForm): string | null {
  if (form.kind === 'control') return controlAdvice(form);
  return form.kind === 'elsewhere' ? form.advice : null;
}

function questionHtml(question: Question, number: number): string {
  const { detail, options, multiple } = question;
  const choices = options.map(
    ({ label, description }, index) =>
      `<label><input type="${multiple ? 'checkbox' : 'radio'}" name="${number}" value="${index}">` +
      `<span>${line(label)}<small>${line(description ?? '')}</small></span></label>`,
  );
  const ownWords = multiple ? 'Anything else' : 'Or your own words';
  const hint = options.length === 0 ? 'Your answer' : ownWords;
  return `<fieldset><legend>${text(question.text)}</legend>
${detail === null ? '' : `<pre class="prose">\n${text(detail)}</pre>`}${choices.join('')}
<textarea rows="2" placeholder="${hint}" aria-label="${hint}"></textarea></fieldset>`;
}

function text(value: string): string {
  return visible(value).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function line(value: string): string {
  return text(visibleLine(value));
}
