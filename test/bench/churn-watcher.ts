/** The fleet, its mirror and the tree's model, alone in a process. It prints a sample for each line it is sent. */

import { readFileSync, readdirSync } from 'node:fs';
import { getHeapCodeStatistics } from 'node:v8';
import { TreeNodes, type TreeNode } from '../../src/ui/tree/nodes';
import { openFleet } from '../support/open-fleet';
import { inotifyWatches, memoryMegabytes } from './measure';

const [folder, address] = process.argv.slice(2);
const remotes = [{ harness: 'iterate', address, token: 'token', login: null, projects: [] }];
const { mirror } = openFleet(folder, { roots: [folder], remotes });
const nodes = new TreeNodes(mirror, () => ({ now: Date.now(), quietMinutes: 30, folders: [] }));
const unfold = (parent?: TreeNode): void => nodes.childrenOf(parent).forEach(unfold);
let updates = 0;
mirror.onChange(() => (updates++, nodes.reconcile(), unfold()));

function sample() {
  const { heap, external } = memoryMegabytes();
  const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics();
  const code = (code_and_metadata_size + bytecode_and_metadata_size) / 2 ** 20;
  return {
    'heap (MB)': heap,
    'of which compiled code (MB)': code,
    'buffers and WebAssembly (MB)': external,
    descriptors: readdirSync('/proc/self/fd').length,
    watches: inotifyWatches(),
    children: readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ').length - 1,
    agents: [...mirror.agents()].length,
    updates,
  };
}

process.stdin
  .on('data', () => console.log(JSON.stringify(sample())))
  .on('end', () => process.exit(0));
