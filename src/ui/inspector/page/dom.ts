type Child = Node | string | null | false;

/** Creates an element. Strings become text nodes, so nothing passed here is ever read as HTML. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null && child !== false));
  return node;
}

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const node = document.getElementById(id);
  if (!(node instanceof kind)) throw new Error(`The page has no #${id}.`);
  return node;
}

const drawn = new WeakMap<HTMLElement, string>();

/** Redraws only if `data` has changed, which keeps selections, folds and focus. */
export function draw(id: string, data: unknown, render: () => Child[]): void {
  const node = byId(id, HTMLElement);
  const signature = JSON.stringify(data);
  if (drawn.get(node) === signature) return;
  drawn.set(node, signature);
  node.replaceChildren(...render().filter((child) => child !== null && child !== false));
}

export function drawPairs(id: string, pairs: readonly [string, string][]): void {
  draw(id, pairs, () =>
    pairs.flatMap(([label, value]) => [element('dt', '', label), element('dd', '', value)]),
  );
}

export function drawParagraphs(id: string, lines: readonly string[]): void {
  draw(id, lines, () => lines.map((line) => element('p', '', line)));
}
