import {
  SimulatedDeployment as DemoDeployment,
  type Project,
} from '../../../../src/demo/iterate/server';
import { SimulatedAgent, type AgentOptions, type Generation } from './agent';
import { ProjectTarget } from './targets';

/** The demo's deployment, in either generation. */
export class SimulatedDeployment extends DemoDeployment {
  declare readonly projects: Map<string, Map<string, SimulatedAgent>>;

  private constructor(
    readonly generation: Generation,
    now: () => number,
  ) {
    super(now);
  }

  static start(generation: Generation, token: string, now: () => number) {
    return new SimulatedDeployment(generation, now).listen(token);
  }

  spawn(slug: string, name: string, options?: AgentOptions) {
    return this.add(
      slug,
      new SimulatedAgent(this.generation, `/agents/${name}`, this.now, options),
    );
  }

  dropConnections() {
    for (const socket of this.server.clients) socket.terminate();
  }

  close() {
    this.dropConnections();
    this.server.close();
  }

  override rowOf(slug: string) {
    return this.generation === 'A'
      ? super.rowOf(slug)
      : { id: `prj_${slug}`, slug, orgId: 'org_demo' };
  }

  override targetOf(project: Project) {
    return new ProjectTarget(project);
  }
}
