#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

namespace ocrmem::cli {

using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD.
inline void print_json(const Json& value) {
  std::cout << value.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
}

// A line on standard error every few seconds, so that short work is silent.
class Progress {
 public:
  void report(std::string_view line, bool always = false) {
    const auto now = std::chrono::steady_clock::now();
    if (!always && now - last_ < std::chrono::seconds(2)) return;
    last_ = now;
    std::cerr << line << '\n';
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// A bar on a terminal, and otherwise as Progress.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {}

  void show(std::size_t done, std::size_t total) {
    constexpr std::size_t kWidth = 40;
    const std::size_t percent = total == 0 ? 100 : 100 * done / total;
    if (!is_terminal_) return lines_.report(std::format("{}: {}%", label_, percent));
    // Not std::cerr, which shows a carriage return as an escape.
    std::fputs(std::format("\r{:<12}[{:<{}}] {}%", label_, std::string(percent * kWidth / 100, '#'),
                           kWidth, percent)
                   .c_str(),
               stderr);
  }

  void clear() const {
    if (is_terminal_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  std::string label_;
  Progress lines_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace ocrmem::cli
