import { join } from 'node:path';
import { launchEditor } from '../editor/support/editor';
import { answered } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { Workspace } from '../support/stand-ins/litany/workspace';
import { report, spread } from './measure';

const SIZES = [100, 10_000];

/** From the click on an agent's row until its newest entry is in the inspector. */
export async function transcript(folder: string) {
  const ws = Workspace.create(join(folder, 'orchard'));
  for (const size of SIZES) {
    const texts = (harness: string) =>
      Array.from({ length: size }, (_, index) => `Entry ${index + 1} of ${harness}-${size}.`);
    answered(ws, `litany-${size}`).commit(
      'grow',
      Object.fromEntries(
        texts('litany').map((content, index) => [
          `messages/${index + 3}-big.json`,
          JSON.stringify({ content }),
        ]),
      ),
    );
    const log = SessionWriter.create(join(folder, 'dsh'), { cwd: folder })
      .prompt('Go.')
      .title(`dsh-${size}`);
    for (const text of texts('dsh')) log.reply({ text, tokens: 1000 });
    log.end();
  }
  const editor = await launchEditor({ settings: { 'foundling.roots': [folder] } });
  try {
    const window = await editor.openWindow();
    await window.openView();
    const times = new Map(
      ['litany', 'dsh'].flatMap((harness) =>
        SIZES.map((size) => [`${harness}-${size}`, [] as number[]]),
      ),
    );
    for (let round = 0; round <= 7; round++) {
      for (const [name, samples] of times) {
        const start = performance.now();
        await window.clickRow(name);
        await window
          .webview()
          .getByText(`Entry ${name.split('-')[1]} of ${name}.`)
          .waitFor();
        // The first round opens the panel itself.
        if (round > 0) samples.push(performance.now() - start);
      }
    }
    for (const [name, samples] of times) report(`Inspector, ${name} entries (ms)`, spread(samples));
  } finally {
    await editor.close();
  }
}
