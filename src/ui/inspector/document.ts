/** The parts of the inspector's page that never change. */
export const BODY = `<aside>
  <header><div id="title"></div><div id="problem" role="alert"></div><div id="verdict"></div><div id="actions"></div></header>
  <section aria-label="Context"><h2>Context</h2><div id="context"></div><div id="chart"></div><dl id="totals"></dl></section>
  <section aria-label="Spend"><h2>Spend</h2><div id="spend"></div></section>
  <section aria-label="Evidence"><h2>Evidence</h2><dl id="evidence"></dl><div id="notes"></div></section>
</aside>
<main>
  <div id="find" role="search" hidden>
    <input id="find-text" type="text" placeholder="Find in the whole transcript" aria-label="Find in the whole transcript">
    <span id="find-count" role="status" title="Entries that match"></span>
    <button id="find-previous" aria-label="Previous match" title="Previous match (Shift+Enter)">↑</button>
    <button id="find-next" aria-label="Next match" title="Next match (Enter)">↓</button>
    <button id="find-close" aria-label="Close Find" title="Close (Escape)">✕</button>
    <p id="find-note"></p>
  </div>
  <div id="scroller" tabindex="0" aria-label="Transcript">
    <button id="older" class="secondary" hidden>Load older entries</button>
    <div id="entries"></div>
    <div id="later" hidden>
      <button id="newer" class="secondary">Load newer entries</button>
      <button id="newest" class="secondary">Go to the end</button>
    </div>
    <div id="pending"></div>
  </div>
  <div id="composer">
    <textarea id="draft" rows="2" aria-label="Message"></textarea>
    <button id="send">Send</button>
    <p id="sender"></p>
    <p id="outcome" role="status"></p>
  </div>
</main>`;
