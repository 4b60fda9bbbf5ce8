#pragma once

#include <filesystem>

#include "models/network.h"

namespace ocrmem {

struct RankerWeights {
  Network spans;        // SpanFeatures: does the span answer the query?
  Network values;       // ValueFeatures: will the next call need the value?
  Network confidence;   // ConfidenceFeatures: does the history bear on the query?
  Network names{};      // These two are for a fold: will a later call need the identifier,
  Network passages{};   // or quote the passage? Their rows are in agent/survey.h.
  Network reminders{};  // And these for a prompt, as in agent/guide/gate.h.
  Network gate{};
};

// An empty path gives the weights that are compiled into the library.
RankerWeights read_ranker(const std::filesystem::path& path);
void write_ranker(const RankerWeights& weights, const std::filesystem::path& path);

}  // namespace ocrmem
