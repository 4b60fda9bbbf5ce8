#pragma once

#include <nlohmann/json.hpp>

#include "ocrmem/memory_bank.h"

namespace ocrmem::mcp {

using Json = nlohmann::json;

// What a client can do with one scope of a bank.
class Tools {
 public:
  // `defaults` holds the scope, and as its asker the episode that remembered text goes to.
  Tools(MemoryBank bank, RecallOptions defaults)
      : bank_(std::move(bank)), defaults_(std::move(defaults)) {}

  static const Json& list();

  // Gives nothing for an unknown tool. Any other failure is a result that says so.
  std::optional<Json> call(const std::string& name, const Json& arguments,
                           const std::stop_token& stop);

 private:
  Json remember(const Json& arguments);
  Recall recall(const Json& arguments, bool keep_pages, const std::stop_token& stop) const;
  Json read(const Json& arguments) const;
  Json episodes(const Json& arguments) const;
  Json grep(const Json& arguments) const;
  Json history(const Json& arguments) const;
  std::string episode_in(const Json& arguments) const;
  Json show_page(const Json& arguments, const std::stop_token& stop) const;
  Json rules(const Json& arguments);
  Json forget(const Json& arguments);

  MemoryBank bank_;
  RecallOptions defaults_;
};

}  // namespace ocrmem::mcp
