import type { Button, FromPage, Heading, ToPage } from '../protocol';
import { ContextChart } from './chart';
import { byId, draw, drawPairs, drawParagraphs, element } from './dom';
import { FindBar } from './find';
import { drawSpend } from './spend';
import './style.css';
import { Transcript } from './transcript';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  setState(state: unknown): void;
};

const DRAFT_PAUSE_MS = 250;

const editor = acquireVsCodeApi();
const transcript: Transcript = new Transcript(() => find.mark());
const find = new FindBar(transcript, {
  find: (typed) => editor.postMessage({ type: 'find', key, typed }),
  loadAround: (position) => editor.postMessage({ type: 'around', key, position }),
});
const chart = new ContextChart();
const draft = byId('draft', HTMLTextAreaElement);
const sendButton = byId('send', HTMLButtonElement);
const outcome = byId('outcome', HTMLElement);
const sender = byId('sender', HTMLElement);
let key = '';
let gone = false;
let unsaved: ReturnType<typeof setTimeout> | null = null;

function saveDraft(): void {
  if (unsaved === null) return;
  clearTimeout(unsaved);
  unsaved = null;
  editor.postMessage({ type: 'draft', key, text: draft.value });
}

function setSending(sending: boolean): void {
  draft.readOnly = sending;
  sendButton.disabled = sending || gone;
}

function setGone(isGone: boolean): void {
  gone = isGone;
  setSending(draft.readOnly);
}

function send(): void {
  if (sendButton.disabled) return;
  saveDraft();
  setSending(true);
  outcome.textContent = 'Sending…';
  editor.postMessage({ type: 'send', key, text: draft.value });
}

function renderButton({ title, command, action, primary }: Button): HTMLElement {
  const button = element('button', primary ? '' : 'secondary', title);
  button.addEventListener('click', () =>
    editor.postMessage({ type: 'button', key, command, action }),
  );
  return button;
}

function drawHeading(heading: Heading): void {
  const { name, badge, summary, tone, verdict, remedy, quote, buttons } = heading;
  setGone(false);
  document.body.dataset.tone = tone;
  draft.placeholder = `Message ${name} (Ctrl+Enter sends)`;
  draw('title', [name, badge, summary], () => [
    element('h1', '', element('span', 'badge', badge), name),
    element('p', 'muted', summary),
  ]);
  draw('verdict', [verdict, remedy, quote], () => [
    ...verdict.map((paragraph) => element('p', '', paragraph)),
    quote &&
      element('figure', '', element('pre', '', quote.text), element('figcaption', '', quote.file)),
    remedy !== null && element('p', 'remedy', remedy),
  ]);
  draw('actions', buttons, () => buttons.map(renderButton));
  drawParagraphs('context', heading.context);
  drawParagraphs('notes', heading.notes);
  transcript.setHeading(heading);
}

function receive(message: ToPage): void {
  if (message.type === 'subject') {
    saveDraft();
    key = message.key;
    editor.setState(message.subject);
    draft.value = message.draft;
    setSending(message.sending);
    outcome.textContent = message.sending ? 'Sending…' : '';
    sender.textContent = '';
    for (const id of ['title', 'verdict', 'actions', 'context', 'notes']) drawParagraphs(id, []);
    find.close();
    transcript.reset();
    chart.show(null);
    drawSpend(null);
    for (const id of ['evidence', 'totals']) drawPairs(id, []);
    drawParagraphs('problem', []);
  }
  if (message.key !== key) return;
  if (message.type === 'heading') drawHeading(message.heading);
  // A page can arrive after a jump to a match, and then joins nothing that is loaded.
  if (message.type === 'older' && message.before === transcript.older)
    transcript.addOlder(message.page);
  if (message.type === 'newer' && message.from === transcript.newer)
    transcript.addNewer(message.page);
  if (message.type === 'around') find.arrive(message);
  if (message.type === 'seek') find.seek(message.sought);
  if (message.type === 'found') find.setFound(message.found);
  if (message.type === 'problem') drawParagraphs('problem', [message.sentence]);
  if (message.type === 'newest') {
    transcript.setNewest(message.inspection);
    find.noteGrowth();
    drawPairs('evidence', message.inspection.evidence);
    drawParagraphs('problem', []);
  }
  if (message.type === 'chart') {
    chart.show(message.chart);
    drawPairs('totals', message.chart.totals);
  }
  if (message.type === 'spend') drawSpend(message.spend);
  if (message.type === 'gone') {
    setGone(true);
    document.body.dataset.tone = 'plain';
    for (const id of ['verdict', 'actions']) drawParagraphs(id, []);
    drawParagraphs('problem', [message.sentence]);
  }
  if (message.type === 'sender') sender.textContent = message.note;
  if (message.type === 'outcome') outcome.textContent = message.sentence;
  if (message.type === 'taken' && draft.value === message.text) draft.value = '';
  if (message.type === 'unlock') setSending(false);
}

draft.addEventListener('input', () => {
  unsaved ??= setTimeout(saveDraft, DRAFT_PAUSE_MS);
});
draft.addEventListener('blur', saveDraft);
draft.addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) send();
});
sendButton.addEventListener('click', send);
byId('older', HTMLButtonElement).addEventListener('click', () => {
  if (transcript.older !== null)
    editor.postMessage({ type: 'older', key, before: transcript.older });
});
byId('newer', HTMLButtonElement).addEventListener('click', () => {
  if (transcript.newer !== null)
    editor.postMessage({ type: 'newer', key, position: transcript.newer });
});
byId('newest', HTMLButtonElement).addEventListener('click', () => transcript.showEnd());
window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => receive(data));
editor.postMessage({ type: 'ready', key });
