import MarkdownIt from 'markdown-it';
import { element } from './dom';

/** Raw HTML stays text, an image stays a link, and only a web address can be one. */
const markdown = new MarkdownIt({ html: false, breaks: true }).disable('image');
markdown.validateLink = (address) => /^https?:\/\//i.test(address);

export function renderMarkdown(text: string): HTMLElement {
  const node = element('div', 'markdown');
  // An entity can spell a mark that reorders the text around it.
  node.innerHTML = markdown.render(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, '');
  // The words of a link are the agent's to choose, so its real target shows on hover.
  for (const link of node.querySelectorAll('a')) link.title = link.href;
  return node;
}
