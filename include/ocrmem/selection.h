#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/export.h"
#include "ocrmem/page.h"
#include "ocrmem/step.h"

namespace ocrmem {

// A box that was read, or a part of one. (scope, step, begin, end) is its only lasting reference.
struct Hit {
  std::string step{};  // The step's id.
  std::string episode{};
  std::string role{};
  std::optional<Time> time{};
  std::size_t begin = 0;  // Byte offsets in the step's text.
  std::size_t end = 0;
  std::string text{};  // The stored bytes.
  float score = 0;  // The chance that it matters, or that of the outdated text whose place it took.
  float locator_score = 0;
  int page = 0;  // From 1, among the pages read.
  int mark = 0;
  int resolution = 0;         // What the locator saw.
  std::int64_t sequence = 0;  // The step's place in its scope.
  std::string tool{};
  std::string call{};  // For a tool result, what its heading shows of its call's arguments.
  bool is_error = false;
  std::vector<std::string> images{};  // The names of the step's, for Store::image.
  std::string call_id{};
  int copies = 1;  // How many equal segments it stands for, among those read. It is the newest.
  std::string superseded_by{};      // The step that holds a later version of this record or file.
  std::string outcome{};            // Of its episode, if that has ended with one.
  bool from_other_episode = false;  // Than the asker's, if the recall names one.
  // For a part of a record, list or table: the id or name that its heading gives to place it.
  std::string record{};
  // For text that was read from an image, which `images` then names: where it stands there.
  std::vector<Rect> rects{};
};

// Must be thread-safe.
using TokenCounter = std::function<int(std::string_view)>;

// The default counter. It is about a tenth above DeepSeek's on English, code and JSON.
OCRMEM_API int estimate_tokens(std::string_view text);

// An exact counter, from the tokenizer.json of a byte-level BPE model, such as DeepSeek or Llama 3.
OCRMEM_API TokenCounter make_token_counter(const std::filesystem::path& tokenizer_json);

// From this score, a hit is taken to be relevant.
inline constexpr float kDefaultThreshold = 0.4F;

struct Selection {
  std::string text{};  // The block to put in a prompt, in stored order. Empty if there is no hit.
  int tokens = 0;
  std::vector<Hit> hits{};     // Best first.
  std::vector<Hit> omitted{};  // Cut by the budget. Those that would only fill it are not named.
};

// Any hits as a block for a prompt, with no choice made among them.
OCRMEM_API std::string to_block(std::span<const Hit> hits);

}  // namespace ocrmem
