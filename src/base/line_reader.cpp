#include "base/line_reader.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <utility>

namespace ocrmem {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;
// Past this, a line is given all its room at once, as doubling needs thrice its size.
constexpr std::size_t kMaxDoubledBytes = std::size_t{128} << 20;

}  // namespace

std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  const int cause = !file ? errno : std::filesystem::is_directory(path, ignored) ? EISDIR : 0;
  if (cause != 0) {
    throw Error(cause == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo,
                std::format("{}: {}", path.string(), std::generic_category().message(cause)));
  }
  return file;
}

LineReader::LineReader(std::istream& stream, std::string name, Pace pace)
    : stream_(stream), name_(std::move(name)), pace_(pace), buffer_(read_chunk()) {
  UErrorCode status = U_ZERO_ERROR;
  int mark = 0;
  const char* encoding =
      ucnv_detectUnicodeSignature(buffer_.data(), static_cast<int>(buffer_.size()), &mark, &status);
  if (encoding == nullptr || !std::string_view(encoding).starts_with("UTF-") ||
      encoding == std::string_view("UTF-7")) {
    return;
  }
  buffer_.erase(0, mark);
  if (encoding == std::string_view("UTF-8")) return;
  converter_.adoptInstead(ucnv_open(encoding, &status));
  buffer_ = decode(buffer_);
}

bool LineReader::append_line(std::string& text, std::size_t max_bytes) {
  const std::size_t start = text.size();
  while (refill()) {
    const std::string_view rest = peek();
    const auto* end =
        std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; });
    const bool found = end != rest.end();
    if (text.size() > kMaxDoubledBytes) text.reserve(max_bytes + 4 * kChunkBytes);
    text.append(rest.begin(), found ? end + 1 : end);
    offset_ += end - rest.begin() + (found ? 1 : 0);
    if (text.size() - (found ? 1 : 0) > max_bytes) {
      throw error_at(line_number_ + 1,
                     {ErrorCode::kLimitExceeded,
                      std::format("a record is over the limit of {} MiB", max_bytes >> 20)});
    }
    if (!found) continue;
    if (text.back() == '\r' && refill() && buffer_[offset_] == '\n') text += buffer_[offset_++];
    break;
  }
  if (text.size() == start) return false;
  ++line_number_;
  return true;
}

Error LineReader::error_at(std::size_t line, const Error& cause) const {
  return {cause.code(), std::format("{}:{}: {}", name_, line, cause.what())};
}

std::string LineReader::read_chunk() {
  std::string chunk(kChunkBytes, '\0');
  if (pace_ == Pace::kInChunks || stream_.peek() == EOF ||
      stream_.readsome(chunk.data(), kChunkBytes) == 0)
    stream_.read(chunk.data(), kChunkBytes);
  if (stream_.bad()) throw Error(ErrorCode::kIo, name_ + ": cannot be read");
  chunk.resize(stream_.gcount());
  return chunk;
}

// The converter holds back a character that a chunk ends inside.
std::string LineReader::decode(std::string_view bytes) {
  std::u16string units(bytes.size() + 2, 0);
  char16_t* target = units.data();
  const char* source = bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.getAlias(), &target, target + units.size(), &source,
                 source + bytes.size(), nullptr, 0, &status);
  std::string text;
  return icu::UnicodeString(0, units.data(), static_cast<int>(target - units.data()))
      .toUTF8String(text);
}

bool LineReader::refill() {
  if (offset_ < buffer_.size()) return true;
  buffer_ = converter_.isValid() != 0 ? decode(read_chunk()) : read_chunk();
  offset_ = 0;
  return !buffer_.empty();
}

}  // namespace ocrmem
