#include "recall/read/page_reader.h"

#include "base/utf8.h"

namespace ocrmem {
namespace {

constexpr std::size_t kCallCharacters = 200;

// Reads segments in one round trip, and then hands them out in the same order.
class HitReader {
 public:
  HitReader(Storage& storage, std::vector<SegmentAddress> segments, StepNotes& notes)
      : segments_(std::move(segments)), findings_(notes) {
    excerpts_ = storage.ask([&](Reader& reader) {
      return reader.excerpts(segments_, {Opening::Of::kCall, 8 * kCallCharacters});
    });
  }

  // Fills in what the bank holds of a hit. False if the segment has gone, or is damaged.
  bool read_next(Hit& hit) {
    const SegmentAddress& segment = segments_[next_];
    std::optional<CheckedText>& text = excerpts_.texts[next_++];
    if (!text) return false;
    const Excerpts::Source& source = excerpts_.sources.at(segment.step_key);
    const Step& step = source.step;
    if (!text->is_sound) {
      findings_.damaged.insert(step.id);
      return false;
    }
    hit.step = step.id;
    hit.episode = step.episode;
    hit.role = step.role;
    hit.time = step.time;
    hit.tool = step.tool.empty() ? source.call_tool : step.tool;
    hit.is_error = step.is_error;
    hit.sequence = count_of(segment.step_key);
    hit.begin = segment.offset;
    hit.end = hit.begin + segment.size;
    hit.text = std::move(text->bytes);
    hit.call_id = step.call_id;
    hit.call = source.opening.is_sound ? one_line(source.opening.bytes, kCallCharacters) : "";
    hit.outcome = source.outcome;
    hit.images = source.image_names;
    if (auto reading = Reading::of(step.role, step.meta)) {
      hit.images = {reading->image};
      hit.rects = reading->rects_within(hit.begin, hit.end);
      findings_.readings[hit.sequence] = *std::move(reading);
    }
    return true;
  }

 private:
  std::vector<SegmentAddress> segments_;
  StepNotes& findings_;
  Excerpts excerpts_;
  std::size_t next_ = 0;
};

void load_section(HitReader& reader, const PlannedSection& planned,
                  const std::function<bool(const Hit&)>& leave_out, LoadedPage& page) {
  PageSection section{.continued = planned.continued};
  for (const PlannedSegment& segment : planned.segments) {
    Hit hit;
    if (!reader.read_next(hit) || (leave_out && leave_out(hit))) continue;
    section.name = hit.episode;
    if (!section.time) section.time = hit.time;
    section.boxes.push_back(
        {.label = segment.position.place_in_step == 0 ? label_of(hit.role, hit.tool, hit.call) : "",
         .text = hit.text});
    hit.mark = static_cast<int>(page.candidates.size()) + 1;
    page.candidates.push_back({segment, std::move(hit)});
  }
  if (!section.boxes.empty()) page.sections.push_back(std::move(section));
}

}  // namespace

std::vector<LoadedPage> load_pages(Storage& storage, std::span<const PlannedPage> pages,
                                   std::span<const int> resolutions, StepNotes& notes,
                                   const std::function<bool(const Hit&)>& leave_out) {
  std::vector<SegmentAddress> segments;
  for (const PlannedPage& page : pages) {
    for (const PlannedSection& section : page.sections) {
      for (const PlannedSegment& segment : section.segments) segments.push_back(segment.address());
    }
  }
  HitReader reader(storage, std::move(segments), notes);
  std::vector<LoadedPage> loaded;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    LoadedPage page{.follows_previous = pages[i].follows_previous,
                    .resolution = resolutions[i],
                    .restored = pages[i].age.restored};
    for (const PlannedSection& section : pages[i].sections)
      load_section(reader, section, leave_out, page);
    if (!page.candidates.empty()) loaded.push_back(std::move(page));
  }
  return loaded;
}

Page lay_out(const Renderer& renderer, const LoadedPage& page) {
  if (page.picture) return *page.picture;
  Page laid_out = renderer.lay_out(page.sections, page.resolution);
  laid_out.follows_previous = page.follows_previous;
  return laid_out;
}

void narrow_rects(const StepNotes& notes, std::span<Hit> hits) {
  for (Hit& hit : hits) {
    if (const auto reading = notes.readings.find(hit.sequence); reading != notes.readings.end())
      hit.rects = reading->second.rects_within(hit.begin, hit.end);
  }
}

void refresh_candidates(Storage& storage, std::string_view scope, const Plan& plan,
                        std::vector<Candidate>& candidates, StepNotes& notes) {
  if (candidates.empty()) return;
  const ScopeState now = storage.ask([&](Reader& reader) { return reader.scope(scope); });
  if (now.number == plan.scope && now.revision == plan.revision) return;
  std::vector<SegmentAddress> segments;
  for (const Candidate& candidate : candidates) segments.push_back(candidate.segment.address());
  HitReader reader(storage, std::move(segments), notes);
  std::vector<Candidate> present;
  for (Candidate& candidate : candidates) {
    if (reader.read_next(candidate.hit)) present.push_back(std::move(candidate));
  }
  candidates = std::move(present);
}

}  // namespace ocrmem
