#include "wire/operation.h"
#include "wire/stats_json.h"

namespace ocrmem {
namespace {

std::string run_scopes(const Call& call) { return dump_json({{"scopes", call.store().scopes()}}); }

std::string run_stats(const Call& call) { return dump_json(json_of_stats(call.store().stats())); }

std::string run_move(const Call& call) {
  return dump_json({{"moved", call.store().move(call.scope, call.name("to"))}});
}

std::string run_compact(const Call& call) {
  const Compaction done = call.store().compact();
  return dump_json({{"expired", done.expired}, {"erased", done.erased}});
}

std::string run_check(const Call& call) {
  if (call.flag("rebuild")) call.store().rebuild();
  return dump_json({{"faults", call.store().check()}});
}

std::string run_backup(const Call& call) {
  call.store().backup(field::required(field::bytes(call.arguments, "path"), "path"));
  return "{}";
}

}  // namespace

std::vector<Operation> upkeep_operations() {
  using enum Type;
  constexpr Trust kAll = Trust::kBank;
  return {
      {"scopes", kAll, "The names of the scopes", {}, {{"scopes", kTexts}}, run_scopes},
      {"stats",
       kAll,
       "What each scope holds",
       {},
       {{"format_version", kInteger},
        {"file_bytes", kInteger},
        {"waiting", kInteger},
        {"scopes", kObjects}},
       run_stats},
      {"move",
       kAll,
       "Rename a scope, or join it to another",
       {{"scope", kText, "", kRequired}, {"to", kText, "", kRequired}},
       {{"moved", kInteger}},
       run_move},
      {"compact",
       kAll,
       "Forget what has expired, and erase what is waiting",
       {},
       {{"expired", kInteger}, {"erased", kInteger}},
       run_compact},
      {"check",
       kAll,
       "Look for damage",
       {{"rebuild", kFlag, "First make the index again"}},
       {{"faults", kTexts}},
       run_check},
      {"backup",
       Trust::kMachine,
       "Copy the bank to a new file",
       {{"path", kText}, {"path_base64", kText}},
       {},
       run_backup},
  };
}

}  // namespace ocrmem
