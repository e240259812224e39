import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { namesIn } from '../../../../src/demo/litany/disk';
import { Repository, type Commit } from '../../../../src/demo/litany/repository';

/** A tree's entries by name. A folder's name ends in a slash, which is how git sorts them. */
type Tree = Map<string, { mode: string; id: string }>;

const FOLDER_MODE = '40000';
/** A commit of more files than this is cheaper as the one pack that git makes of it. */
const MOST_LOOSE_FILES = 90;

/**
 * Writes loose objects and refs itself, because starting git was most of a fixture's cost. It does
 * not read packs, so it leaves the work to git once the repository has one.
 */
export class LooseRepository extends Repository {
  override init() {
    for (const folder of ['objects/info', 'objects/pack', 'refs/heads', 'refs/tags'])
      mkdirSync(join(this.path, folder), { recursive: true });
    writeFileSync(join(this.path, 'HEAD'), 'ref: refs/heads/config/default\n');
    writeFileSync(
      join(this.path, 'config'),
      '[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = true\n',
    );
  }

  override commit(commit: Commit) {
    const { branch, parent, message, date, remove = [], files = {} } = commit;
    const parentId = parent === null ? null : this.looseId(parent);
    if (parentId === undefined || Object.keys(files).length > MOST_LOOSE_FILES)
      return super.commit(commit);
    const tree = parentId === null ? new Map() : this.treeOf(parentId);
    for (const path of remove) this.edit(tree, path, null);
    for (const [path, text] of Object.entries(files))
      this.edit(tree, path, this.store('blob', text));
    const signature = `Stand-in <stand-in@example.invalid> ${Math.floor(date.getTime() / 1000)} +0000`;
    const lines = [
      `tree ${this.storeTree(tree)}`,
      ...(parentId === null ? [] : [`parent ${parentId}`]),
      `author ${signature}`,
      `committer ${signature}`,
      `\n${message}\n`,
    ];
    this.setRef(`refs/heads/${branch}`, this.store('commit', lines.join('\n')));
  }

  override resolve(ref: string) {
    if (this.isLoose() && !existsSync(join(this.path, ref))) return null;
    return this.looseId(ref) ?? super.resolve(ref);
  }

  override list(prefix: string) {
    if (!this.isLoose()) return super.list(prefix);
    return namesIn(join(this.path, prefix))
      .filter((name) => !name.endsWith('.lock'))
      .sort();
  }

  override read(object: string) {
    const isMissingRef = /^refs\/[^:]+$/.test(object) && this.resolve(object) === null;
    return isMissingRef ? null : super.read(object);
  }

  override setRef(ref: string, id: string) {
    if (!this.isLoose()) return super.setRef(ref, id);
    const path = join(this.path, ref);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.lock`, `${id}\n`, { flag: 'wx' });
    renameSync(`${path}.lock`, path);
  }

  override storeBlob(content: string) {
    return this.isLoose() ? this.store('blob', content) : super.storeBlob(content);
  }

  override export(revision: string, folder: string) {
    const id = this.looseId(revision);
    if (id === undefined) super.export(revision, folder);
    else this.exportTree(this.treeOf(id), folder);
  }

  private exportTree(tree: Tree, folder: string) {
    mkdirSync(folder, { recursive: true });
    for (const [name, { mode, id }] of tree) {
      if (mode === FOLDER_MODE) this.exportTree(this.loadTree(id), join(folder, name));
      else writeFileSync(join(folder, name), this.load(id));
    }
  }

  private isLoose() {
    return (
      !existsSync(join(this.path, 'packed-refs')) &&
      namesIn(join(this.path, 'objects/pack')).length === 0
    );
  }

  /** The id that a full ref name or an id stands for, or undefined if only git can tell. */
  private looseId(revision: string) {
    if (!this.isLoose()) return undefined;
    const path = join(this.path, revision);
    return /^[0-9a-f]{40}$/m.exec(existsSync(path) ? readFileSync(path, 'utf8') : revision)?.[0];
  }

  /** Puts a blob at a path, or with null removes what is there. Folders left empty go too. */
  private edit(tree: Tree, path: string, blob: string | null) {
    const [name, ...rest] = path.split('/');
    const folder = tree.get(`${name}/`);
    tree.delete(name);
    tree.delete(`${name}/`);
    if (rest.length === 0) return void (blob && tree.set(name, { mode: '100644', id: blob }));
    const inner: Tree = folder ? this.loadTree(folder.id) : new Map();
    this.edit(inner, rest.join('/'), blob);
    if (inner.size > 0) tree.set(`${name}/`, { mode: FOLDER_MODE, id: this.storeTree(inner) });
  }

  private treeOf(commit: string) {
    return this.loadTree(this.load(commit).toString('utf8', 'tree '.length, 'tree '.length + 40));
  }

  private loadTree(id: string) {
    const [bytes, tree] = [this.load(id), new Map() as Tree];
    for (let start = 0, end; (end = bytes.indexOf(0, start)) >= 0; start = end + 21) {
      const [, mode, name] = /^(\d+) (.*)$/s.exec(bytes.toString('utf8', start, end))!;
      const entry = { mode, id: bytes.toString('hex', end + 1, end + 21) };
      tree.set(mode === FOLDER_MODE ? `${name}/` : name, entry);
    }
    return tree;
  }

  private storeTree(tree: Tree) {
    const entries = [...tree]
      .map(([name, entry]) => ({ ...entry, name, key: Buffer.from(name) }))
      .sort((a, b) => a.key.compare(b.key))
      .flatMap(({ mode, name, id }) => [
        Buffer.from(`${mode} ${name.replace(/\/$/, '')}\0`),
        Buffer.from(id, 'hex'),
      ]);
    return this.store('tree', Buffer.concat(entries));
  }

  private load(id: string) {
    const bytes = inflateSync(readFileSync(this.objectPath(id)));
    return bytes.subarray(bytes.indexOf(0) + 1);
  }

  private store(type: string, content: string | Buffer) {
    const body = Buffer.from(content);
    const bytes = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
    const id = createHash('sha1').update(bytes).digest('hex');
    const path = this.objectPath(id);
    if (existsSync(path)) return id;
    const temporary = join(dirname(path), `tmp_obj_${randomUUID()}`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(temporary, deflateSync(bytes, { level: 1 }));
    renameSync(temporary, path);
    return id;
  }

  private objectPath(id: string) {
    return join(this.path, 'objects', id.slice(0, 2), id.slice(2));
  }
}
