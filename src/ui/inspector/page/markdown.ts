import MarkdownIt from 'markdown-it';
import { element } from './dom';

/** Raw HTML stays text, an image stays a link, and only a web address can be one. */
const markdown = new MarkdownIt({ html: false, breaks: true }).disable('image');
markdown.validateLink = (address) => /^https?:\/\//i.test(address);

export function renderMarkdown(text: string): HTMLElement {
  const node = element('div', 'markdown');
  // Strip bidirectional control characters after rendering, since an HTML entity can produce one.
  node.innerHTML = markdown.render(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, '');
  // The agent chooses a link's text, so show the real address on hover.
  for (const link of node.querySelectorAll('a')) link.title = link.href;
  return node;
}
