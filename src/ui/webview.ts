import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads a page into a panel. Its policy allows the script and the style sheet of that name, and nothing else. */
export function loadPage(
  panel: vscode.WebviewPanel,
  extension: vscode.Uri,
  name: 'inspector' | 'report',
  body: string,
): void {
  const { webview } = panel;
  const dist = vscode.Uri.joinPath(extension, 'dist');
  const nonce = randomBytes(16).toString('hex');
  const asset = (file: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; base-uri 'none'; form-action 'none'`;
  panel.iconPath = vscode.Uri.joinPath(extension, 'media', 'icon.png');
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${asset(`${name}.css`)}">
</head>
<body>
${body}
<script nonce="${nonce}" src="${asset(`${name}.js`)}"></script>
</body>
</html>`;
}
