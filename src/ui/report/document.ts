/** The parts of the report's page that never change. */
export const BODY = `<header>
  <div><h1 id="headline">Report</h1><p id="status" role="status"></p></div>
  <select id="period" aria-label="Period"></select>
  <button id="refresh">Refresh</button>
</header>
<progress id="progress" aria-label="Reading"></progress>
<div id="problems" role="alert"></div>
<main id="report" hidden>
  <nav id="tiles" aria-label="Summary"></nav>
  <p id="empty">Nothing ran in this period. Choose a longer one to look further back.</p>
  <div id="night">
    <div id="overview" class="row">
      <p id="legend">
        <span><i class="work"></i>at work</span>
        <span><i class="wait"></i>waiting</span>
        <span><i class="down"></i>down</span>
        <span><i class="revival"></i>revived</span>
      </p>
      <div id="activity" role="img" aria-label="How many agents were at work, over time"></div>
      <p id="most"></p>
    </div>
    <div id="ruler" class="row">
      <input id="filter" type="search" placeholder="Filter agents" aria-label="Filter agents">
      <div id="axis" aria-hidden="true"></div>
    </div>
    <div id="sections"></div>
    <p id="no-match" role="status">No agent matches.</p>
  </div>
  <section id="spend" class="plain">
    <h2 id="spend-title" tabindex="-1">Spend <span id="kinds" class="count"></span></h2>
    <div id="tables"></div>
    <div id="spend-notes"></div>
  </section>
</main>`;
