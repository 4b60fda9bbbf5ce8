#include "store/facts.h"

#include "store/steps.h"

namespace ocrmem {

ScopePast::ScopePast(Reader& reader, std::string_view scope) {
  for (Fact& each : reader.facts(owner_of(scope))) {
    if (each.kind == fact::kFormerName && each.name != scope) former_names.push_back(each.name);
    if (each.kind == fact::kRedaction) redactions.add(each.name);
    if (each.kind == fact::kSuccessor) successor = std::move(each.value);
  }
}

const ScopePast& Pasts::of(std::string_view scope) {
  const auto known = pasts_.find(scope);
  return known != pasts_.end()
             ? known->second
             : pasts_.try_emplace(std::string(scope), reader_, scope).first->second;
}

std::vector<Whereabouts> Pasts::look_up(std::span<const StepName> names) {
  std::vector<Whereabouts> found = reader_.look_up(names);
  std::vector<StepName> formers;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (found[i].presence != Presence::kAbsent) continue;
    for (const std::string& former : of(names[i].scope).former_names) {
      formers.push_back({former, names[i].id});
      places.push_back(i);
    }
  }
  if (formers.empty()) return found;
  auto place = places.begin();
  for (Whereabouts& then : reader_.look_up(formers)) {
    if (then.presence == Presence::kForgotten) found[*place] = std::move(then);
    ++place;
  }
  return found;
}

}  // namespace ocrmem
