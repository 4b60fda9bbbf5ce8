#include "recall/read/box_texts.h"

#include <absl/strings/str_cat.h>

#include <utility>

namespace ocrmem {
namespace {

// A step of JSON is read whole up to this size, since a box may begin deep inside a record.
constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 10;

// A segment's number is never reused, so an entry is never stale. Its size keeps a database that
// was put back to an earlier state from giving spans that do not fit.
std::string cache_key(const PlannedSegment& segment) {
  return absl::StrCat(segment.step_key, " ", segment.number, " ", segment.size);
}

// Some of a step's text, and the segments in it with their places in the caller's list.
struct Excerpt {
  std::string text;
  std::vector<Segment> ranges{};
  std::vector<std::size_t> places{};
};

std::vector<Excerpt> read_excerpts(Storage& storage,
                                   std::span<const PlannedSegment* const> segments,
                                   std::span<const std::size_t> places) {
  std::vector<SegmentAddress> addresses;
  for (const std::size_t place : places) addresses.push_back(segments[place]->address());
  Excerpts stored = storage.ask([&](Reader& reader) {
    return reader.excerpts(addresses, {Opening::Of::kRecord, kMaxRecordBytes});
  });
  std::vector<Excerpt> excerpts;
  std::optional<std::int64_t> whole_step;
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::optional<CheckedText>& text = stored.texts[i];
    if (!text || !text->is_sound) continue;
    const SegmentAddress& segment = addresses[i];
    const std::size_t end = std::size_t{segment.offset} + segment.size;
    CheckedText& record = stored.sources.at(segment.step_key).opening;
    if (segment.offset > 0 && end <= record.bytes.size() && record.is_sound) {
      excerpts.push_back({std::exchange(record.bytes, {})});
      whole_step = segment.step_key;
    }
    const bool in_whole = whole_step == segment.step_key && end <= kMaxRecordBytes;
    if (!in_whole) excerpts.push_back({std::move(text->bytes)});
    excerpts.back().ranges.push_back(in_whole ? Segment{segment.offset, end}
                                              : Segment{0, segment.size});
    excerpts.back().places.push_back(places[i]);
  }
  return excerpts;
}

}  // namespace

std::vector<std::shared_ptr<const BoxText>> BoxTexts::read(
    std::span<const PlannedSegment* const> segments) {
  std::vector<std::shared_ptr<const BoxText>> texts;
  std::vector<std::size_t> missing;
  for (const PlannedSegment* segment : segments) {
    if (!texts.emplace_back(cache_.find(cache_key(*segment)))) missing.push_back(texts.size() - 1);
  }
  if (missing.empty()) return texts;
  for (const Excerpt& excerpt : read_excerpts(storage_, segments, missing)) {
    auto place = excerpt.places.begin();
    for (BoxText& box : read_boxes(excerpt.text, excerpt.ranges)) {
      const std::size_t bytes = box.bytes();
      texts[*place] = cache_.insert(cache_key(*segments[*place]),
                                    std::make_shared<const BoxText>(std::move(box)), bytes);
      ++place;
    }
  }
  return texts;
}

}  // namespace ocrmem
