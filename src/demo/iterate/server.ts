import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { RpcTarget, newWebSocketRpcSession } from 'capnweb';
import { WebSocket, WebSocketServer } from 'ws';
import type { SimulatedAgent } from './agent';
import { ProjectTarget } from './targets';

/** A project's agents by their paths. */
export type Project = Map<string, SimulatedAgent>;

/** A stand-in for an iterate deployment of generation A, on loopback. */
export class SimulatedDeployment {
  /** By slug. */
  readonly projects = new Map<string, Project>();
  readonly tokens = new Set<string>();
  address = '';
  protected readonly server = new WebSocketServer({ host: '127.0.0.1', port: 0, path: '/api' });

  constructor(protected readonly now: () => number) {}

  /** Starts to serve clients that have this token, and sets `address`. */
  async listen(token: string): Promise<this> {
    Object.assign(globalThis, 'WebSocket' in globalThis ? {} : { WebSocket });
    const { server } = this;
    this.tokens.add(token);
    server.on('headers', (headers) => headers.push(`Date: ${new Date(this.now()).toUTCString()}`));
    server.on('connection', (socket) =>
      newWebSocketRpcSession(socket as never, new RootTarget(this)),
    );
    await once(server, 'listening');
    this.address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return this;
  }

  add<Agent extends SimulatedAgent>(slug: string, agent: Agent): Agent {
    const project: Project = this.projects.get(slug) ?? new Map<string, SimulatedAgent>();
    this.projects.set(slug, project.set(agent.path, agent));
    return agent;
  }

  tick(): void {
    for (const agents of this.projects.values()) for (const agent of agents.values()) agent.tick();
  }

  /** A project as it is listed. A client tells the generations apart by its fields. */
  rowOf(slug: string): object {
    return { id: `prj_${slug}`, slug, deploymentStatus: 'ready' };
  }

  targetOf(project: Project): RpcTarget {
    return new ProjectTarget(project);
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
          deployment.targetOf(
            signedIn().get(id.replace(/^prj_/, '')) ?? new Map<string, SimulatedAgent>(),
          ),
      },
    };
  }
}
