#pragma once

#include <unicode/ucnv.h>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <istream>
#include <string>

#include "ocrmem/error.h"
#include "ocrmem/limits.h"

namespace ocrmem {

// Throws an Error that names the file and the cause.
std::ifstream open_file(const std::filesystem::path& path);

// Reads a text stream by lines. A byte order mark names its encoding; without one the bytes are
// passed on as they are.
class LineReader {
 public:
  enum class Pace : std::uint8_t { kInChunks, kAsItComes };

  LineReader(std::istream& stream, std::string name, Pace pace = Pace::kInChunks);

  // Appends the next line with its line break, which is LF, CRLF or CR. False at the end.
  // Throws if that makes the text longer than `max_bytes`.
  bool append_line(std::string& text, std::size_t max_bytes = kMaxStepBytes);

  // Some of what has not been read yet: at first, up to 64 KiB.
  std::string_view peek() const { return std::string_view(buffer_).substr(offset_); }

  // Of the last line read, from 1.
  std::size_t line_number() const { return line_number_; }
  const std::string& name() const { return name_; }

  // "name:line: cause"
  Error error_at(std::size_t line, const Error& cause) const;

 private:
  std::string read_chunk();
  std::string decode(std::string_view bytes);
  bool refill();

  std::istream& stream_;
  std::string name_;
  Pace pace_;
  icu::LocalUConverterPointer converter_;
  std::string buffer_;
  std::size_t offset_ = 0;
  std::size_t line_number_ = 0;
};

}  // namespace ocrmem
