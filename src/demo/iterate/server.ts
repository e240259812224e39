import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { RpcTarget, newWebSocketRpcSession } from 'capnweb';
import { WebSocket, WebSocketServer } from 'ws';
import { SimulatedAgent, type AgentOptions, type Generation } from './agent';
import { ProjectTarget } from './targets';

/** A stand-in for an iterate deployment of either generation, on loopback. */
export class SimulatedDeployment {
  readonly projects = new Map<string, Map<string, SimulatedAgent>>();
  readonly tokens = new Set<string>();
  address = '';
  private readonly server = new WebSocketServer({ host: '127.0.0.1', port: 0, path: '/api' });

  private constructor(
    readonly generation: Generation,
    private readonly now: () => number,
  ) {}

  static async start(
    generation: Generation,
    token: string,
    now: () => number,
  ): Promise<SimulatedDeployment> {
    Object.assign(globalThis, 'WebSocket' in globalThis ? {} : { WebSocket });
    const deployment = new SimulatedDeployment(generation, now);
    const { server } = deployment;
    deployment.tokens.add(token);
    server.on('headers', (headers) => headers.push(`Date: ${new Date(now()).toUTCString()}`));
    server.on('connection', (socket) =>
      newWebSocketRpcSession(socket as never, new RootTarget(deployment)),
    );
    await once(server, 'listening');
    deployment.address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return deployment;
  }

  spawn(slug: string, name: string, options?: AgentOptions): SimulatedAgent {
    const agent = new SimulatedAgent(this.generation, `/agents/${name}`, this.now, options);
    this.projects.set(
      slug,
      (this.projects.get(slug) ?? new Map<string, SimulatedAgent>()).set(agent.path, agent),
    );
    return agent;
  }

  tick(): void {
    for (const agents of this.projects.values()) for (const agent of agents.values()) agent.tick();
  }

  dropConnections(): void {
    for (const socket of this.server.clients) socket.terminate();
  }

  close(): void {
    this.dropConnections();
    this.server.close();
  }

  /** What a client is told of a project, which is how it tells the generations apart. */
  rowOf(slug: string): object {
    return {
      id: `prj_${slug}`,
      slug,
      ...(this.generation === 'A' ? { deploymentStatus: 'ready' } : { orgId: 'org_demo' }),
    };
  }
}

class RootTarget extends RpcTarget {
  constructor(private readonly deployment: SimulatedDeployment) {
    super();
  }

  authenticate({ token }: { token: string }): object {
    const { deployment } = this;
    const signedIn = (): SimulatedDeployment['projects'] => {
      if (!deployment.tokens.has(token)) throw new Error('missing or invalid auth');
      return deployment.projects;
    };
    signedIn();
    return {
      projects: {
        list: () => [...signedIn().keys()].map((slug) => deployment.rowOf(slug)),
        get: (id: string) =>
          new ProjectTarget(
            signedIn().get(id.replace(/^prj_/, '')) ?? new Map<string, SimulatedAgent>(),
          ),
      },
    };
  }
}
