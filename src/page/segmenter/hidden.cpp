#include "page/segmenter/hidden.h"

#include <absl/strings/ascii.h>

#include <map>

#include "base/block_syntax.h"

namespace ocrmem {
namespace {

std::size_t end_of_run(std::string_view text, std::size_t offset) {
  while (offset < text.size() &&
         (absl::ascii_isalnum(text[offset]) || text[offset] == '+' || text[offset] == '/')) {
    ++offset;
  }
  return offset;
}

// MIME and PEM wrap at these widths. A list of SHA-256 sums has such lines too, but in one case.
bool is_wrapped_line(std::string_view run) {
  return (run.size() == 64 || run.size() == 76) &&
         run.find_first_not_of("0123456789abcdef") != std::string_view::npos &&
         run.find_first_not_of("0123456789ABCDEF") != std::string_view::npos;
}

std::size_t end_of_blob(std::string_view text, std::size_t begin) {
  for (;;) {
    const std::size_t end = end_of_run(text, begin);
    const std::size_t next = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    if (next >= text.size() || text[next - 1] != '\n' ||
        !is_wrapped_line(text.substr(begin, end - begin))) {
      return end;
    }
    // A short last line is the blob's only if nothing else is on it.
    const std::size_t after = end_of_run(text, next);
    if (after < text.size() &&
        std::string_view("=\r\n").find(text[after]) == std::string_view::npos) {
      return end;
    }
    begin = next;
  }
}

}  // namespace

std::vector<Segment> find_blobs(std::string_view text, std::size_t min_bytes) {
  std::vector<Segment> blobs;
  for (std::size_t begin = 0; begin + min_bytes <= text.size();) {
    const std::size_t end = end_of_blob(text, begin);
    if (end - begin >= min_bytes) blobs.push_back({begin, end, true});
    begin = end + 1;
  }
  return blobs;
}

std::vector<Segment> find_recalled_blocks(std::string_view text) {
  std::vector<Segment> blocks;
  std::map<std::string_view, std::size_t> opened_at;
  for (std::size_t at = text.find(kFence); at != std::string_view::npos;
       at = text.find(kFence, at + 1)) {
    std::size_t end = at + kFence.size();
    while (end < text.size() && absl::ascii_isdigit(text[end])) ++end;
    const std::string_view fence = text.substr(at, end - at);
    if (text.substr(end).starts_with(kBlockOpening) ||
        text.substr(end).starts_with(kRulesOpening)) {
      opened_at[fence] = at;
    } else if (text.substr(end).starts_with(kBlockClosing) && opened_at.contains(fence)) {
      const std::size_t begin = opened_at.extract(fence).mapped();
      while (!blocks.empty() && blocks.back().begin > begin) blocks.pop_back();
      if (blocks.empty() || blocks.back().end <= begin) {
        blocks.push_back({begin, end + kBlockClosing.size(), true});
      }
    }
  }
  return blocks;
}

}  // namespace ocrmem
