import type { Login, RemoteHarness, Source } from '../../core/model/harness';
import type { Remote } from '../../core/model/settings';
import type { Machine } from '../../system/machine';
import { normaliseAddress } from './address';
import { Connector } from './connector';
import { Deployment } from './deployment';
import { savedLogins } from './logins';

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

  connect(remote: Remote, wake: (() => void) | null): Source {
    const deployment = new Deployment(remote, this.machine, wake);
    return {
      label: deployment.label,
      poller: deployment,
      history: deployment,
      sender: deployment,
      actions: deployment,
      close: () => deployment.close(),
    };
  }
}
