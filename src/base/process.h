#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace ocrmem {

struct Command {
  std::vector<std::string>
      arguments{};  // The first is the program, which is looked up on the path.
  std::map<std::string, std::string> variables{};  // Beside ours.
  std::chrono::milliseconds timeout{};
};

// Returns what the program printed. If it cannot start, fails or runs too long, that is kIo.
std::string output_of(const Command& command, std::string_view input, const std::stop_token& stop);

}  // namespace ocrmem
