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

  // The first match that is not empty, from `offset` on, as a view into `text`. Else an empty view.
  std::string_view find(std::string_view text, std::size_t offset = 0) const;
  // Gives each of those, in order.
  void for_each_match(std::string_view text,
                      const std::function<void(std::string_view)>& use) const;
  bool is_in(std::string_view text) const { return !find(text).empty(); }

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace ocrmem
