import type { Changes } from '../../core/model/changes';
import type { Login, RemoteHarness, Source } from '../../core/model/harness';
import type { Remote } from '../../core/model/settings';
import type { Agent } from '../../core/model/vocabulary';
import type { Machine } from '../../system/machine';
import { DeploymentActions } from './actions';
import { normaliseAddress } from './address';
import { Connector } from './connector';
import { Deployment } from './deployment';
import { editsOf } from './edits';
import { DeploymentHistory } from './history';
import { savedLogins } from './logins';
import { DeploymentPoller } from './poller';
import { DeploymentSender } from './sender';

export class Iterate implements RemoteHarness {
  readonly name = 'iterate';

  constructor(private readonly machine: Machine) {}

  locate(address: string): string {
    return normaliseAddress(address);
  }

  logins(): Login[] {
    return savedLogins(this.machine.env).map(({ name, address }) => ({ name, address }));
  }

  async projects(remote: Remote): Promise<string[]> {
    const connector = new Connector(remote, this.machine, () => undefined);
    try {
      return (await connector.open(true).projects()).map(({ slug }) => slug);
    } finally {
      connector.close();
    }
  }

  async changesOf({ id }: Agent, remote: Remote): Promise<Changes> {
    const deployment = new Deployment(remote, this.machine, null);
    try {
      await deployment.catalogue.refresh(deployment.connector.open(true), deployment.now());
      return await editsOf(deployment.stream(id));
    } finally {
      deployment.close();
    }
  }

  connect(remote: Remote, wake: (() => void) | null): Source {
    const deployment = new Deployment(remote, this.machine, wake);
    return {
      label: remote.label ?? new URL(remote.address).host,
      poller: new DeploymentPoller(deployment),
      history: new DeploymentHistory(deployment),
      sender: new DeploymentSender(deployment),
      actions: new DeploymentActions(deployment),
      close: () => deployment.close(),
    };
  }
}
