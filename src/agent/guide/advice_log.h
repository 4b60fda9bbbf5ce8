#pragma once

#include <string>
#include <vector>

#include "ocrmem/guide.h"
#include "store/storage.h"

// What each episode was told. These notes hold places, and no text or name.
namespace ocrmem {

struct Told {
  std::vector<std::string> episodes;  // Its own, and those that it took over.
  std::vector<Hit> hits;              // With only their sequences and offsets.

  bool has(const Hit& hit) const;
};

Told read_told(Reader& reader, const std::string& scope, const std::string& episode);

void log_advice(Writer& writer, const std::string& scope, const std::string& episode,
                const Advice& advice);
void log_parent(Writer& writer, const std::string& scope, const std::string& episode,
                const std::string& parent);

}  // namespace ocrmem
