/** Highlights text on the page, without changing its elements. */

/** A page of one letter would otherwise hold hundreds of thousands. */
const MOST_RANGES = 5000;

/** Returns the places in `root` that match, which may span elements. `pattern` must be global. */
export function rangesIn(root: Node, pattern: RegExp): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let text = '';
  for (let node; (node = walker.nextNode()); text += node.textContent ?? '')
    nodes.push({ node, start: text.length });

  let index = 0;
  /** Each call must be for a later character than the last. */
  const locate = (character: number): [Node, number] => {
    while ((nodes[index + 1]?.start ?? Infinity) <= character) index++;
    const { node = root, start = 0 } = nodes[index] ?? {};
    return [node, character - start];
  };
  const ranges: Range[] = [];
  for (const match of text.matchAll(pattern)) {
    const range = new Range();
    range.setStart(...locate(match.index));
    const [node, last] = locate(match.index + match[0].length - 1);
    range.setEnd(node, last + 1);
    if (ranges.push(range) >= MOST_RANGES) break;
  }
  return ranges;
}

/** `name` is that of a `::highlight` rule in the style sheet. */
export function highlight(name: string, ranges: readonly Range[]): void {
  CSS.highlights.set(name, new Highlight(...ranges));
}

/** Opens the folds around a node, and scrolls a range in it to the middle of every box that holds it. */
export function bringIntoView(range: Range): void {
  const ancestors: HTMLElement[] = [];
  for (let node = range.startContainer.parentElement; node; node = node.parentElement)
    ancestors.push(node);
  for (const node of ancestors) if (node instanceof HTMLDetailsElement) node.open = true;
  for (const box of ancestors.filter((node) => node.matches('pre, #scroller'))) {
    const { top, height } = box.getBoundingClientRect();
    box.scrollTop += range.getBoundingClientRect().top - top - height / 2;
  }
}
