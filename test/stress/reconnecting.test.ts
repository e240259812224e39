import { expect, onTestFinished, test } from 'vitest';
import { Catalogue } from '../../src/harnesses/iterate/catalogue';
import { Connection } from '../../src/harnesses/iterate/connection';
import { systemClock } from '../../src/system/clock';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { collectGarbage } from '../support/usage';

// The test holds the first connection because the built extension does: capnweb loads while that
// one opens, and keeps an error whose stack refers to it.
test.each(['A', 'B'] as const)(
  'a closed connection to generation %s keeps none of the later ones in memory',
  async (generation) => {
    const server = await SimulatedDeployment.start(generation, 'token', Date.now);
    onTestFinished(() => server.close());
    const elm = server.spawn('shop', 'elm');
    elm.message('Go.');
    const catalogue = new Catalogue([], () => undefined);
    const connectAndClose = async () => {
      const connection = new Connection(server.address, 'token', systemClock, () => undefined);
      await catalogue.refresh(connection, Date.now());
      const [stream] = catalogue.streams.values();
      await stream.catchUp(Date.now);
      expect(stream.isSubscribed).toBe(true);
      connection.close();
      return connection;
    };
    const first = await connectAndClose();
    const second = new WeakRef(await connectAndClose());
    server.projects.get('shop')!.delete(elm.path);
    server.spawn('shop', 'oak').message('Go.');
    await connectAndClose();

    await expect.poll(() => (collectGarbage(), second.deref() === undefined)).toBe(true);
    expect(first.lost).not.toBeNull();
  },
);
