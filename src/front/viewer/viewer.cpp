#include "front/viewer/viewer.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <format>
#include <map>

#include "front/viewer/html.h"

namespace ocrmem::viewer {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Why was this recalled?</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2024; max-width: 1280px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.3em; white-space: pre-wrap; overflow-wrap: anywhere; max-height: 8em; overflow: auto }
h2 { font-size: 1.05em; margin-top: 1.8em; border-top: 1px solid #ddd; padding-top: .7em }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f5f6f7; margin: .3em 0; padding: .5em; font-size: 13px }
.page { display: grid; grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)); gap: 1.2em; align-items: start }
.sheet { position: relative; border: 1px solid #ccc }
.sheet img { width: 100%; display: block }
.sheet a { position: absolute; box-sizing: border-box; mix-blend-mode: multiply }
a.selected { border: 3px solid #17803d }
a.cut { border: 3px dashed #1d4ed8 }
.boxes { max-height: 630px; overflow: auto }
summary { cursor: pointer; overflow-wrap: anywhere }
b.selected { color: #17803d }
b.cut { color: #1d4ed8 }
mark { background: #bdecc9 }
:target { outline: 2px solid #f5b400 }
</style>
)";

// The parser drops the first line break.
std::string preformatted(std::string_view html, std::string_view id) {
  return std::format("<pre id=\"{}\">\n{}</pre>", id, html);
}

// The box's text, with the parts that are in the block marked.
std::string marked_text(const Recall& recall, const Hit& box) {
  std::map<std::size_t, std::string_view> taken;
  for (const Hit& hit : recall.hits) {
    if (hit.page == box.page && hit.mark == box.mark) taken[hit.begin - box.begin] = hit.text;
  }
  std::string html;
  std::size_t done = 0;
  for (const auto& [begin, text] : taken) {
    html += std::format("{}<mark>{}</mark>", escaped(box.text.substr(done, begin - done)),
                        escaped(text));
    done = begin + text.size();
  }
  return html + escaped(box.text.substr(done));
}

const Hit* find_box(const std::vector<Hit>& hits, const Hit& box) {
  const auto found = std::ranges::find_if(
      hits, [&](const Hit& hit) { return hit.page == box.page && hit.mark == box.mark; });
  return found == hits.end() ? nullptr : &*found;
}

std::string fate_of(const Recall& recall, const Hit& box) {
  if (find_box(recall.hits, box) != nullptr) return "selected";
  return find_box(recall.omitted, box) != nullptr ? "cut" : "";
}

std::string shading_of(const Recall& recall, const Hit& box) {
  const Page& page = recall.pages.at(box.page - 1);
  const Rect& frame = page.boxes.at(box.mark - 1).frame;
  const double percent = 100.0 / page.resolution;
  return std::format(
      R"html(<a class="{}" href="#box-{}-{}" title="score {:.3f}" style="left:{:.2f}%;top:{:.2f}%;width:{:.2f}%;height:{:.2f}%;background:rgba(255,200,0,{:.3f})"></a>)html",
      fate_of(recall, box), box.page, box.mark, box.score, percent * frame.x, percent * frame.y,
      percent * frame.width, percent * frame.height, 0.6 * box.score);
}

std::string entry_of(const Recall& recall, const Hit& box) {
  const std::string fate = fate_of(recall, box);
  std::string notes = fate == "cut" ? "cut by the budget" : fate;
  if (const Hit* hit = find_box(fate == "cut" ? recall.omitted : recall.hits, box)) {
    if (hit->copies > 1) notes += std::format(", for {} copies", hit->copies);
    if (!hit->superseded_by.empty()) notes += ", outdated by " + escaped(hit->superseded_by);
    if (hit->score > box.score) notes += ", with the score of an older one";
  }
  return std::format(
      R"(<details{}><summary>{}. score {:.3f} (locator {:.3f}), {} {}, bytes {} to {} <b class="{}">{}</b></summary>{}</details>)",
      fate.empty() ? "" : " open", box.mark, box.score, box.locator_score, escaped(box.role),
      escaped(box.step), box.begin, box.end, fate, notes,
      preformatted(marked_text(recall, box), std::format("box-{}-{}", box.page, box.mark)));
}

std::string section_of(const Recall& recall, int number, const std::vector<Hit>& ranked) {
  const Page& page = recall.pages.at(number - 1);
  std::string shading;
  std::string entries;
  for (const Hit& box : ranked) {
    if (box.page != number) continue;
    shading += shading_of(recall, box);
    entries += entry_of(recall, box) + '\n';
  }
  std::string state = page.resolution == kHighResolution ? "sharp" : "faded";
  if (page.resolution == kHighResolution && std::ranges::count(recall.restored_pages, number) > 0)
    state = "restored by an earlier hit";
  if (page.resolution == kLowResolution && std::ranges::count(recall.hits, number, &Hit::page) > 0)
    state += "; a hit here restores it";
  return std::format(
      R"(<h2>Page {}, {} pixels: {}</h2><div class="page"><div class="sheet"><img alt="page {}" src="data:image/png;base64,{}">{}</div><div class="boxes">{}</div></div>)",
      number, page.resolution, state, number, absl::Base64Escape(encode_png(page.draw())), shading,
      entries);
}

std::string section_of(const Recall& recall, const MarkedImage& image) {
  std::string entries;
  for (std::size_t i = 0; i < recall.hits.size(); ++i) {
    const Hit& hit = recall.hits[i];
    if (hit.rects.empty() || hit.images.front() != image.name) continue;
    entries += std::format("{}. score {:.3f}, step {}{}", i + 1, hit.score, escaped(hit.step),
                           preformatted(escaped(hit.text), std::format("hit-{}", i + 1)));
  }
  return std::format(
      R"(<h2>Read from image {0}</h2><div class="page"><div class="sheet"><img alt="image {0}" src="data:image/png;base64,{1}"></div><div class="boxes">{2}</div></div>)",
      escaped(image.name), absl::Base64Escape(encode_png(image.raster)), entries);
}

}  // namespace

std::string explain(const Query& query, const Recall& recall, std::span<const MarkedImage> images) {
  std::string html(kHead);
  html += std::format(
      R"(<h1>{}</h1><p>The {} locator read {} pages. <b class="selected">{} selected</b>, <b class="cut">{} cut by the budget</b>, {} tokens, confidence {:.2f}.
Deeper yellow is a higher score, <mark>green text</mark> is in the block, and the best pages come first.</p>
<details><summary>The block that the agent gets</summary>{}</details>)",
      escaped(query.window ? "The window of " + query.options.asker + " " + query.text
                           : query.text),
      escaped(recall.locator), recall.pages_read, recall.hits.size(), recall.omitted.size(),
      recall.tokens, recall.confidence, preformatted(escaped(recall.text), "block"));
  for (const MarkedImage& image : images) html += '\n' + section_of(recall, image);
  std::vector<Hit> ranked = recall.boxes;
  std::ranges::stable_sort(ranked, std::greater(), &Hit::score);
  std::vector<bool> shown(recall.pages.size());
  for (const Hit& box : ranked) {
    if (!shown[box.page - 1]) html += '\n' + section_of(recall, box.page, ranked);
    shown[box.page - 1] = true;
  }
  return html + "</html>\n";
}

}  // namespace ocrmem::viewer
