import { heatColour } from "./page/colours.js";

export const STYLE = `
:root { --page: #fff; --ink: #1f2933; --soft: #52606d; --rule: #dde2e7; --link: #0065a0; --good: #116638; --bad: #b3261e; }
@media screen and (prefers-color-scheme: dark) {
  :root { color-scheme: dark; --page: #14181d; --ink: #e4e8ec; --soft: #a7b1bc; --rule: #323a44; --link: #74bdf0; --good: #6fd39a; --bad: #ff9189; }
}
body { max-width: 62rem; margin: 2rem auto 4rem; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); overflow-wrap: anywhere; print-color-adjust: exact; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 2rem 0 0.5rem; padding-top: 1rem; border-top: 1px solid var(--rule); font-size: 1.25rem; }
h3 { margin: 2rem 0 0.2rem; font-size: 1.05rem; }
h4, caption { margin: 0 0 0.3rem; font-size: 0.85rem; font-weight: 600; text-align: left; }
p { margin: 0.2rem 0; color: var(--soft); }
nav { display: flex; flex-wrap: wrap; gap: 0.4rem 1rem; margin-top: 1rem; }
a, summary { color: var(--link); }
summary { padding: 0.2rem 0; font-size: 0.85rem; cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.1rem 1.2rem; }
dt { color: var(--soft); }
dd { margin: 0; }
.verdict { color: var(--ink); font-weight: 600; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.warnings { margin-top: 1rem; padding: 0.5rem 0.8rem; border-left: 4px solid #999; }
.unchecked { border-color: #e69f00; }
.warnings ul { margin: 0; padding-left: 1.2rem; }

table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 1rem 0.25rem 0; }
th { color: var(--soft); font-size: 0.85rem; font-weight: 500; text-align: left; }
thead th { overflow-wrap: normal; vertical-align: bottom; }
.right { text-align: right; }
td.right { white-space: nowrap; }
.listing { margin-top: 0.5rem; }
.listing tr, .figures tr { border-bottom: 1px solid var(--rule); }
.listing td.left { min-width: 4rem; }
.figures > div { max-height: 20rem; overflow: auto; font-size: 0.85rem; overflow-wrap: normal; }

.charts { display: flex; flex-wrap: wrap; gap: 1.2rem 2rem; margin-top: 0.8rem; }
.charts > div { flex: 1 1 26rem; min-width: 0; }
.charts > .heat { flex: 0 1 19rem; }
.chart { position: relative; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: 0.2rem 0; padding: 0; font-size: 0.8rem; list-style: none; }
.legend label { display: flex; align-items: center; gap: 0.3rem; min-height: 24px; }
.legend svg, .legend input { flex: none; }
.legend b { display: inline-block; width: 0.7rem; height: 0.7rem; margin-right: 0.3rem; }
.bars table { width: 100%; }
.bars th, .bars td { padding: 0.1rem 0.6rem 0.1rem 0; font-size: 0.85rem; }
.bars th { width: 44%; }
.bars th[colspan] { padding-top: 0.5rem; color: var(--ink); }
.bars td.right { width: 1%; }
.bars i { display: inline-block; height: 0.8rem; vertical-align: middle; }
.scale { font-size: 0.8rem; }
.scale span { display: inline-block; width: 8rem; height: 0.6rem; background: linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(heatColour)}); }

@media screen and (max-width: 56rem) {
  .listing, .listing tbody { display: block; }
  .listing thead { display: none; }
  .listing tr { display: flex; flex-wrap: wrap; padding: 0.3rem 0; }
  .listing td { padding: 0.1rem 1rem 0.1rem 0; text-align: left; }
  .listing td:empty { display: none; }
  .listing td::before { content: attr(data-title); display: block; color: var(--soft); font-size: 0.75rem; }
}
@media print {
  body { margin: 0; padding: 0; }
  .listing, .listing th { font-size: 8pt; }
  .listing th, .listing td { padding-right: 0.4rem; }
  h2, h3, h3 + p { break-after: avoid; }
  tr, .lines, .heat { break-inside: avoid; }
  nav, summary, .legend input { display: none; }
  .figures > div { max-height: none; overflow: visible; }
  .chart { height: auto !important; }
  canvas { max-width: 100%; height: auto !important; }
}
`;
