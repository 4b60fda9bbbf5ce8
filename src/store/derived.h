#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/step.h"
#include "page/segmenter/segmenter.h"

// What the bank works out from a step, and can work out again: its segments and their terms.
namespace ocrmem {

struct DerivedSegment {
  Segment range;
  int lines = 0;
  int term_count = 0;
  std::string terms;
  std::int32_t checksum = 0;  // Of its bytes, so that a recall need not read the whole step.
};

struct CheckedText {
  std::string bytes{};
  bool is_sound = true;
};

// A segment's checksum, which a bank that cannot be upgraded lacks.
struct Seal {
  std::size_t offset;
  std::size_t size;
  std::optional<std::int64_t> checksum;
};

inline bool is_result(std::string_view role, std::string_view call_id) {
  return role == "tool" && !call_id.empty();
}

// What a step's first box is labelled with. `call` is for a result.
std::string label_of(std::string_view role, std::string_view tool, std::string_view call);

// The segments that have something to draw. This is the slow part of a write, and needs no lock.
std::vector<DerivedSegment> derive(const Step& step, std::optional<Time> time);

// Whether the bytes match each of the seals that lie in them. The first `limit` are kept.
CheckedText check_text(std::string bytes, std::span<const Seal> seals,
                       std::size_t limit = SIZE_MAX);

}  // namespace ocrmem
