import * as vscode from 'vscode';
import type { Remote } from '../core/settings';
import { errorMessage } from '../system/errors';
import type { FleetClient } from '../worker/client';
import type { Deployments } from './deployments';
import { withoutIcons, withoutLinks } from './escape';
import { rowOf } from './target';

const TITLE = 'Add iterate Deployment';

export async function addDeployment(client: FleetClient, deployments: Deployments): Promise<void> {
  const remote = await askCredentials(client, deployments.harness);
  if (!remote) return;
  const slugs = await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Connecting to ${remote.address}…`),
    },
    () =>
      client.calls
        .projects(remote)
        .catch((error: unknown) =>
          Promise.reject(new Error(`${remote.address} was not added: ${errorMessage(error)}.`)),
        ),
  );
  if (slugs.length === 0)
    throw new Error(`${remote.address} was not added: that login has no projects.`);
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
  await vscode.commands.executeCommand('foundling.agents.focus');
}

async function askCredentials(client: FleetClient, harness: string): Promise<Remote | undefined> {
  const logins = await client.calls.logins(harness);
  if (logins.length > 0) {
    const choices = [
      ...logins.map((login) => ({
        label: withoutIcons(`Use the iterate command's login "${login.name}"`),
        description: login.address,
        login,
      })),
      { label: 'Enter an address and a token…', login: null },
    ];
    const choice = await vscode.window.showQuickPick(choices, {
      title: TITLE,
      ignoreFocusOut: true,
    });
    if (!choice) return undefined;
    if (choice.login)
      return {
        harness,
        address: choice.login.address,
        login: choice.login.name,
        token: null,
        projects: [],
      };
  }
  const typed = await vscode.window.showInputBox({
    title: TITLE,
    prompt: "The deployment's address.",
    value: 'https://os.iterate.com',
    ignoreFocusOut: true,
    validateInput: (text) =>
      client.calls.locate(harness, text).then(
        () => null,
        (error: unknown) => `Not usable: ${errorMessage(error)}.`,
      ),
  });
  if (typed === undefined) return undefined;
  const address = await client.calls.locate(harness, typed);
  const token = await vscode.window.showInputBox({
    title: TITLE,
    prompt: withoutLinks(
      `A bearer token. It is kept in secret storage, and sent only to ${address}.`,
    ),
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() === '' ? 'The token is empty.' : null),
  });
  return token === undefined
    ? undefined
    : { harness, address, token: token.trim(), login: null, projects: [] };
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
  if (
    await vscode.window.showWarningMessage(
      withoutLinks(`Remove ${address}?`),
      { modal: true, detail },
      'Remove',
    )
  )
    await deployments.remove(address);
}
