#pragma once

#include <nlohmann/json.hpp>

#include "wire/operations.h"

namespace ocrmem::mcp {

using Json = nlohmann::json;

// What a client can do with one scope of a bank.
class Tools {
 public:
  // `defaults` holds the scope, and as its asker the episode that remembered text goes to.
  Tools(Operations operations, RecallOptions defaults)
      : operations_(std::move(operations)),
        bank_(operations_.bank()),
        defaults_(std::move(defaults)) {}

  // What a server's tools have unless it is told otherwise.
  static RecallOptions usual_defaults() { return {.budget_tokens = 2048, .min_confidence = 0.5F}; }
  // Named after the time now.
  static std::string fresh_episode();

  static const Json& list();

  // Gives nothing for an unknown tool. Any other failure is a result that says so.
  std::optional<Json> call(const std::string& name, const Json& arguments,
                           const std::stop_token& stop);

 private:
  Json run(std::string_view operation, const Json& arguments) const;
  // With the whole name of their episode.
  Json resolved(Json arguments) const;

  Json remember(const Json& arguments);
  Json recall(Json arguments) const;
  Json read(const Json& arguments) const;
  Json episodes(const Json& arguments) const;
  Json grep(Json arguments) const;
  Json history(const Json& arguments) const;
  Json show_page(const Json& arguments) const;
  Json rules(const Json& arguments) const;
  Json forget(const Json& arguments) const;

  Operations operations_;
  MemoryBank bank_;
  RecallOptions defaults_;
};

}  // namespace ocrmem::mcp
