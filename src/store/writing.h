#pragma once

#include "store/storage.h"

// Changing steps, whatever holds them.
namespace ocrmem {

// A step, and what can be worked out before taking the write lock.
struct Prepared {
  const Step* step;
  std::string id;
  std::optional<Time> time;
  std::vector<DerivedSegment> segments;
  Time stored;
  std::string session{};  // That its episode is a part of.
  std::string agent{};
  bool heeds_marks = false;  // Unless it is revived, it is left out of a forgotten session.
  bool id_is_ours = false;   // So a step that has it is this one, even if it is spelled otherwise.
};

// Gives it an id if it has none, and with `stamp` a time.
Prepared prepare(const Step& step, bool stamp);

struct Additions {
  std::vector<Added> steps;
  bool has_replaced = false;  // So old text waits to be erased.
};

// As Store::add_all. `are_masked` says that their secrets have been replaced, and so are those of
// the stored steps that they repeat.
Additions add_prepared(Writer& writer, std::span<const Prepared> steps, const AddOptions& options,
                       bool are_masked);
// The same in a write of its own.
std::vector<Added> add_prepared(Storage& storage, std::span<const Prepared> steps,
                                const AddOptions& options, bool are_masked);

// Replaces those of the steps that `revise` changes, and returns how many. They keep their ages.
std::size_t revise_steps(Writer& writer, std::string_view scope, std::vector<std::string> ids,
                         const std::function<bool(Step&)>& revise);

// Those of the steps whose text or metadata holds what the scope has redacted.
std::vector<std::string> ids_to_redact(Reader& reader, std::string_view scope);

// For a scope whose derived data has been deleted.
void derive_again(Writer& writer, std::string_view scope);

}  // namespace ocrmem
