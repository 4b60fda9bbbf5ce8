#pragma once

#include <functional>
#include <memory>
#include <string_view>

struct pcre2_real_code_8;

namespace ocrmem {

// A PCRE2 regular expression over any bytes, with Unicode classes. Thread-safe.
class Pattern {
 public:
  explicit Pattern(std::string_view expression);

  // Gives each match that is not empty, in order, as a view into `text`.
  void for_each_match(std::string_view text,
                      const std::function<void(std::string_view)>& use) const;

  // Whether it has a match that is not empty.
  bool is_in(std::string_view text) const {
    bool found = false;
    for_each_match(text, [&](std::string_view) { found = true; });
    return found;
  }

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace ocrmem
