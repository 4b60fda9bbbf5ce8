#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// What a secret looks like: PCRE2 patterns over the bytes of an unescaped text.
namespace ocrmem {

struct SecretRule {
  enum class Start : std::uint8_t {
    kCue,
    kWord,      // That holds the cue.
    kAnywhere,  // In a text that holds the cue.
  };

  // The pattern is compiled and tried only where one of these stands. They are parted by spaces,
  // and have two bytes or more. One with no capital also stands for its Title and UPPER forms.
  std::string_view cues;
  // Its match is the secret. It must look only a bounded way past where it ends or fails, so one
  // that has to look far ends with \K, to pass over what it saw.
  std::string_view pattern;
  Start start = Start::kCue;
  // If given, the secrets are the matches of this within that match.
  std::string_view within{};
};

std::span<const SecretRule> secret_rules();

// The pattern with each (?&name) written out, and (?&cue) as any of the cues.
std::string spell_out(std::string_view pattern, std::string_view cues);

}  // namespace ocrmem
