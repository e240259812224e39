import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { contributes, version } from '../../package.json';

const ROOT = resolve(__dirname, '../..');
const MANUAL = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));

function parse(page: string) {
  return new MarkdownIt().parse(readFileSync(resolve(ROOT, page), 'utf8'), {});
}

/** The targets of a page's links and pictures that are not on the web. */
function linksOf(page: string) {
  return parse(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .map((link) => decodeURI(String(link)))
    .filter((link) => !/^https?:/.test(link));
}

function anchorsOf(page: string) {
  return parse(page)
    .filter((_, at, tokens) => tokens[at - 1]?.type === 'heading_open')
    .map(({ children }) => children!.map(({ content }) => content).join(''))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
}

function fileOf(page: string, link: string) {
  const [path] = link.split('#');
  return path ? relative(ROOT, resolve(ROOT, dirname(page), path)) : page;
}

test.each(['README.md', ...MANUAL])('every link, anchor and picture in %s resolves', (page) => {
  const dead = linksOf(page).filter((link) => {
    const [file, anchor] = [fileOf(page, link), link.split('#')[1]];
    return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(dead).toEqual([]);
});

test('the manual links to nothing outside docs, which alone is packed with the extension', () => {
  const outside = MANUAL.flatMap((page) =>
    linksOf(page).flatMap((link) =>
      fileOf(page, link).startsWith('docs/') ? [] : `${page}: ${link}`,
    ),
  );
  expect(outside).toEqual([]);
});

test("the manual's index lists every page", () => {
  const index = 'docs/README.md';
  const listed = [index, ...linksOf(index).map((link) => fileOf(index, link))];
  expect(MANUAL.filter((page) => !listed.includes(page))).toEqual([]);
});

test.each(['media/README.md', 'CHANGELOG.md'])(
  "%s has no relative link, which would be dead on the extension's page",
  (page) => expect(linksOf(page)).toEqual([]),
);

test('the changelog has this version', () => {
  expect(readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8')).toContain(`\n## ${version}\n`);
});

test('the walkthrough and the welcome view name only commands and pictures that exist', () => {
  const { walkthroughs, viewsWelcome, commands } = contributes;
  const known = ['foundling.agents.focus', ...commands.map(({ command }) => command)];
  const linked = JSON.stringify([walkthroughs, viewsWelcome]).match(/(?<=\(command:)[^)]+/g)!;
  expect(linked.filter((command) => !known.includes(command))).toEqual([]);
  const pictures = walkthroughs[0].steps.flatMap(({ media }) => Object.values(media.image));
  expect(pictures.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
