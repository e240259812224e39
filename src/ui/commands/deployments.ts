import * as vscode from 'vscode';
import type { Login } from '../../core/model/harness';
import type { Remote } from '../../core/model/settings';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { FleetClient } from '../../worker/client';
import { withoutIcons, withoutLinks } from '../escape';
import { confirm } from './prompts';
import type { Deployments } from './saved-deployments';
import { rowOf } from './target';

const TITLE = 'Add iterate Deployment';
const HOSTED_ADDRESS = 'https://os.iterate.com';

/** The address box's initial value: the last address typed, until it has been added. */
let offeredAddress = HOSTED_ADDRESS;

interface Connected {
  remote: Remote;
  slugs: string[];
}

export async function addDeployment(client: FleetClient, deployments: Deployments): Promise<void> {
  const connected = await askAndConnect(client, deployments.harness);
  if (!connected) return;
  const { remote, slugs } = connected;
  const picked = await vscode.window.showQuickPick(
    slugs.map((slug) => ({ label: withoutIcons(slug), slug, picked: true })),
    {
      title: TITLE,
      placeHolder: 'The projects to watch. With all of them ticked, later ones are watched too',
      canPickMany: true,
      ignoreFocusOut: true,
    },
  );
  if (!picked?.length) return;
  const projects = picked.length === slugs.length ? [] : picked.map(({ slug }) => slug);
  await deployments.add({ ...remote, projects });
  offeredAddress = HOSTED_ADDRESS;
  await vscode.commands.executeCommand('foundling.agents.focus');
}

async function askAndConnect(client: FleetClient, harness: string): Promise<Connected | undefined> {
  const login = await askLogin(await client.calls.logins(harness));
  if (login === undefined) return undefined;
  if (login)
    return connect(client, {
      harness,
      address: login.address,
      login: login.name,
      token: null,
      projects: [],
    });

  // If connecting fails, ask again for the token or the address, whichever the error blames.
  let address = await askAddress(client, harness, null);
  let problem: string | null = null;
  while (address !== undefined) {
    const token = await askToken(address, problem);
    if (token === undefined) break;
    try {
      return await connect(client, { harness, address, token, login: null, projects: [] });
    } catch (error) {
      const reason = errorMessage(error);
      problem = /\b(token|login)\b/.test(reason.replace(address, '')) ? reason : null;
      if (problem === null) address = await askAddress(client, harness, reason);
    }
  }
  return undefined;
}

async function connect(client: FleetClient, remote: Remote): Promise<Connected> {
  const notAdded = (why: string): Error => new Error(`${remote.address} was not added: ${why}.`);
  const slugs = await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Connecting to ${remote.address}…`),
    },
    () =>
      client.calls
        .projects(remote)
        .catch((error: unknown) => Promise.reject(notAdded(errorMessage(error)))),
  );
  if (slugs.length === 0) throw notAdded('that login has no projects');
  return { remote, slugs };
}

/** Returns the saved login that the person picks, null to type an address, or undefined on cancel. */
async function askLogin(logins: readonly Login[]): Promise<Login | null | undefined> {
  if (logins.length === 0) return null;
  const choices = [
    ...logins.map((login) => ({
      label: withoutIcons(`Use the iterate command's login "${login.name}"`),
      description: login.address,
      login,
    })),
    { label: 'Enter an address and a token…', login: null },
  ];
  const choice = await vscode.window.showQuickPick(choices, { title: TITLE, ignoreFocusOut: true });
  return choice?.login;
}

async function askAddress(
  client: FleetClient,
  harness: string,
  problem: string | null,
): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: TITLE,
    prompt: promptAfter(problem, "The deployment's address."),
    value: offeredAddress,
    ignoreFocusOut: true,
    validateInput: (text) =>
      client.calls.locate(harness, text).then(
        () => null,
        (error: unknown) => `Not usable: ${errorMessage(error)}.`,
      ),
  });
  if (typed === undefined) return undefined;
  offeredAddress = await client.calls.locate(harness, typed);
  return offeredAddress;
}

async function askToken(address: string, problem: string | null): Promise<string | undefined> {
  const token = await vscode.window.showInputBox({
    title: TITLE,
    prompt: promptAfter(
      problem,
      `A bearer token. It is kept in secret storage, and sent only to ${address}.`,
    ),
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() === '' ? 'The token is empty.' : null),
  });
  return token?.trim();
}

function promptAfter(problem: string | null, prompt: string): string {
  return withoutLinks(problem === null ? prompt : `${oneLine(problem, 400)} ${prompt}`);
}

export async function removeDeployment(deployments: Deployments, target: unknown): Promise<void> {
  const row = rowOf(target);
  const addresses = deployments.remotes.map(({ address }) => address);
  if (addresses.length === 0) throw new Error('No deployment has been added.');
  const known =
    row && 'source' in row
      ? addresses.find((address) => address === row.source.location)
      : undefined;
  const address =
    known ?? (await vscode.window.showQuickPick(addresses, { title: 'Remove iterate Deployment' }));
  if (address === undefined) return;
  const detail = 'Foundling stops watching it and forgets its token. Its agents are not touched.';
  if (await confirm(`Remove ${address}?`, detail, 'Remove')) await deployments.remove(address);
}
