#include "bank/box_texts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

namespace ocrmem {
namespace {

// A step of JSON is read whole up to this size, since a box may begin deep inside a record.
constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 10;

// A segment's number is never reused, so an entry is never stale.
std::string cache_key(const PlannedSegment& segment) {
  return absl::StrCat(segment.step_key, " ", segment.number);
}

// Some of a step's text, and the segments in it with their places in the caller's list.
struct Excerpt {
  std::string text;
  std::vector<Segment> ranges{};
  std::vector<std::size_t> places{};
};

bool is_stored(sql::Connection& connection, const PlannedSegment& segment) {
  return connection
      .number("SELECT 1 FROM segment WHERE step = ? AND offset = ? AND number = ?",
              segment.step_key, segment.offset, segment.number)
      .has_value();
}

std::vector<Excerpt> read_excerpts(sql::Connection& connection,
                                   std::span<const PlannedSegment* const> segments,
                                   std::span<const std::size_t> places) {
  sql::BlobReader texts(connection, "body", "text");
  std::vector<Excerpt> excerpts;
  std::optional<std::int64_t> whole_step;
  for (const std::size_t place : places) {
    const PlannedSegment& segment = *segments[place];
    if (!is_stored(connection, segment)) continue;
    const std::size_t end = std::size_t{segment.offset} + segment.size;
    if (whole_step != segment.step_key && segment.offset > 0 && end <= kMaxRecordBytes &&
        absl::StripAsciiWhitespace(texts.read(segment.step_key, 0, 16)).find_first_of("{[") == 0) {
      excerpts.push_back({texts.read(segment.step_key, 0, kMaxRecordBytes)});
      whole_step = segment.step_key;
    }
    const bool in_whole = whole_step == segment.step_key && end <= kMaxRecordBytes;
    if (!in_whole) excerpts.push_back({texts.read(segment.step_key, segment.offset, end)});
    excerpts.back().ranges.push_back(in_whole ? Segment{segment.offset, end}
                                              : Segment{0, segment.size});
    excerpts.back().places.push_back(place);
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
  for (const Excerpt& excerpt : database_.read([&](sql::Connection& connection) {
         return read_excerpts(connection, segments, missing);
       })) {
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
