#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ocrmem/json.h"

// The one table of a recall's options. JSON queries, the command's flags and MCP's schema are all
// made from it.
namespace ocrmem {

enum class OptionGroup {
  kAsker,      // Who asks, and what its prompt holds.
  kFilter,     // Which steps may be read.
  kSelection,  // How much is returned.
  kReading,    // How much work is done.
};

// An option that is one of a few words.
struct OptionChoice {
  std::vector<std::string> words;
  std::function<void(const std::string&)> choose;
};

using OptionSwitch = std::function<void(bool)>;

// Where an option's value goes. A float is a probability.
using OptionTarget =
    std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*, Allowed*,
                 std::optional<Time>*, int*, std::optional<int>*, float*, std::optional<float>*,
                 std::optional<Window>*, OptionChoice, OptionSwitch>;

struct RecallOption {
  std::string_view name;  // As in JSON. A flag has dashes for its underscores.
  OptionGroup group;
  OptionTarget target;
  std::string_view help;
  std::string_view if_unset{};  // What an empty optional stands for.
  int least = 0;                // Of a whole number.
};

// The targets point into `query`. Set them in this order, since a later one may refine an earlier.
OCRMEM_API std::vector<RecallOption> recall_options(Query& query);

// Those keys of bank_options_from_json that mean nothing with this locator.
OCRMEM_API std::vector<std::string_view> options_unused_by(std::string_view locator,
                                                           bool has_encoder);

}  // namespace ocrmem
