#pragma once

#include "store/redactions.h"
#include "store/storage.h"

namespace ocrmem {

// The kinds of Fact.
namespace fact {
// Its name is one that the scope had. Tombstones are hashes, so they stay under that name.
inline constexpr std::string_view kFormerName = "former";
inline constexpr std::string_view kRedaction = "redaction";  // Its name is a seal.
// No export carries the rest.
inline constexpr std::string_view kSuccessor = "successor";    // Its value is where the steps went.
inline constexpr std::string_view kRepository = "repository";  // Its name is a random id.
inline constexpr std::string_view kLog = "log";  // A file that was taken in, and its state then.

inline bool is_exported(std::string_view kind) { return kind == kFormerName || kind == kRedaction; }
}  // namespace fact

// What keeps a scope's forgotten and redacted text out of it.
struct ScopePast {
  ScopePast() = default;
  ScopePast(Reader& reader, std::string_view scope);

  std::vector<std::string> former_names;
  Redactions redactions;
  std::string successor;
};

// Reads each scope's past once.
class Pasts {
 public:
  explicit Pasts(Reader& reader) : reader_(reader) {}

  const ScopePast& of(std::string_view scope);
  // As Reader::look_up, but what a scope forgot under a former name is forgotten too.
  std::vector<Whereabouts> look_up(std::span<const StepName> names);

 private:
  Reader& reader_;
  std::map<std::string, ScopePast, std::less<>> pasts_;
};

}  // namespace ocrmem
