#pragma once

#include <optional>
#include <vector>

#include "locator/chat_endpoint.h"

// What a served vision model is asked about one page, and how its answer is read.
namespace ocrmem {

// With logprobs it asks for a label for each mark, and without them for a list of marks.
Json vlm_request(Extras extras, std::string_view query, std::string_view png, std::size_t marks);

struct VlmAnswer {
  std::vector<float> scores;
  bool has_probabilities;
};

// Throws if it is not an answer about exactly these marks. Gives nothing if labels came without
// logprobs.
std::optional<VlmAnswer> read_vlm_reply(const Completion& completion, std::size_t marks);

}  // namespace ocrmem
