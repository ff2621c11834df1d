// The fixed parts of the page that `compare --html` writes.
#pragma once

#include <string_view>

namespace warpix {

/// A format string. Its Content-Security-Policy keeps the page from loading anything external.
constexpr std::string_view kHtmlPageStart = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>warpix compare: {summary}</title>
<style>{style}</style>
<script>{script}</script>
</head>
<body>
<header>
<h1>{summary}</h1>
<span>golden <code>{golden}</code>, actual <code>{actual}</code></span>
<span><b class="differing">differs</b> <b class="tolerated">within tolerance</b> <b class="ignored">ignored</b></span>
<input type="search" id="filter" placeholder="Filter by name or message" aria-label="Filter">
</header>
<main>
)";

constexpr std::string_view kHtmlPageStyle = R"(
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; }
body { margin: 0; }
[hidden] { display: none !important; }
header { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 6px 24px; align-items: center;
         padding: 10px 20px; background: Canvas; border-bottom: 1px solid #8886; }
h1 { margin: 0; font-size: 20px; }
#filter { margin-left: auto; width: 16em; font: inherit; }
b { padding: 1px 6px; border-radius: 3px; font-weight: normal; color: #000; }
.differing { background: #e60000; color: #fff; }
.tolerated { background: #ffc828; }
.ignored { background: #b0d0ff; }
main { padding: 0 20px 20px; }
h3, li, code { font-family: ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
article { margin: 0 0 18px; padding-left: 12px; border-left: 4px solid #e60000;
          content-visibility: auto; contain-intrinsic-size: auto 320px; }
article.error { border-color: #a040d0; }
article.ok { border-color: #2a9d4a; }
h3, p { margin: 0 0 4px; font-size: inherit; }
small { opacity: .7; }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(max(22%, 220px), 1fr)); gap: 10px; }
figure { margin: 0; }
img { display: block; width: 100%; height: auto; max-height: 70vh; object-fit: contain; object-position: 0 0;
      background: repeating-conic-gradient(#bbb 0 25%, #eee 0 50%) 0 0 / 16px 16px; cursor: zoom-in; }
img.enlarged { image-rendering: pixelated; }
.stack { position: relative; }
.stack img + img { position: absolute; top: 0; clip-path: inset(0 0 0 var(--split, 50%)); }
.stack::after { content: ""; position: absolute; inset: 0 auto 0 var(--split, 50%); border-left: 1px solid #08f; }
figure input { width: 100%; margin: 4px 0 0; }
figure.zoomed { grid-column: 1 / -1; }
figure.zoomed img { max-height: none; cursor: zoom-out; }
)";

/// The slider reuses the two pictures, so the page holds each only once.
constexpr std::string_view kHtmlPageScript = R"(
"use strict";
function addSlider(pictures) {
  const sides = ["golden", "actual"].map(side => pictures.querySelector(`img[alt=${side}]`));
  if (sides.includes(null)) return;
  if (["width", "height"].some(key => sides[0].getAttribute(key) !== sides[1].getAttribute(key))) return;
  const figure = document.createElement("figure");
  figure.innerHTML = '<figcaption>golden | actual</figcaption><div class="stack"></div>' +
      '<input type="range" step="0.5" aria-label="From golden to actual">';
  figure.querySelector(".stack").append(...sides.map(side => side.cloneNode()));
  figure.querySelector("input").oninput = event => figure.style.setProperty("--split", event.target.value + "%");
  pictures.append(figure);
}
function sharpen(image) { image.classList.toggle("enlarged", image.clientWidth > 2 * image.naturalWidth); }
document.addEventListener("load", event => event.target.tagName === "IMG" && sharpen(event.target), true);
addEventListener("DOMContentLoaded", () => {
  const nearView = new IntersectionObserver(entries => entries.forEach(entry => {
    if (!entry.isIntersecting) return;
    nearView.unobserve(entry.target);
    addSlider(entry.target.querySelector(".pictures"));
  }), {rootMargin: "800px"});
  document.querySelectorAll("article").forEach(article => nearView.observe(article));
  document.getElementById("filter").oninput = event => {
    const wanted = event.target.value.toLowerCase();
    for (const item of document.querySelectorAll("article, li"))
      item.hidden = !item.textContent.toLowerCase().includes(wanted);
  };
  document.querySelector("main").onclick = event => {
    if (event.target.tagName !== "IMG") return;
    const figure = event.target.closest("figure");
    figure.classList.toggle("zoomed");
    figure.querySelectorAll("img").forEach(sharpen);
    figure.scrollIntoView({block: "nearest"});
  };
});
)";

}  // namespace warpix
