#include "logs/compressed.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <format>
#include <limits>
#include <span>

#include "base/line_reader.h"

namespace ocrmem {
namespace {

constexpr std::size_t kUnpackedChunkBytes = 1 << 16;

// A log that repeats its conversation at each turn may pack a thousand times, though not with gzip,
// which looks only 32 KiB back. Each of its lines still says something new.
constexpr std::size_t kMaxZstdRatio = 2000;
constexpr std::size_t kMaxGzipRatio = 1000;
constexpr std::size_t kMaxLinesPerPackedByte = 10;
// So much is harmless, however well it packs.
constexpr std::size_t kFreeUnpackedBytes = std::size_t{128} << 20;
constexpr std::size_t kFreeUnpackedLines = 1'000'000;

// A stream of what `unpack` yields, until it yields nothing.
class UnpackedStream : private std::streambuf, public std::istream {
 public:
  UnpackedStream(const std::filesystem::path& path, std::size_t max_ratio)
      : std::istream(this), name_(path), max_ratio_(max_ratio) {
    exceptions(badbit);
  }

 protected:
  virtual std::size_t unpack(std::span<char> out) = 0;
  virtual std::size_t packed_bytes_read() const = 0;

  Error damaged(std::string_view cause) const {
    return {ErrorCode::kInvalidArgument, std::format("{}: cannot be unpacked: {}", name_, cause)};
  }

 private:
  std::streambuf::int_type underflow() override {
    const std::size_t size = unpack(chunk_);
    refuse_a_bomb({chunk_.data(), size});
    setg(chunk_.data(), chunk_.data(), chunk_.data() + size);
    return size == 0 ? EOF : static_cast<unsigned char>(chunk_[0]);
  }

  void refuse_a_bomb(std::string_view unpacked) {
    const auto require = [&](std::size_t count, std::size_t free, std::size_t ratio,
                             std::string_view unit) {
      if (count <= free || count <= ratio * packed_bytes_read()) return;
      throw Error(ErrorCode::kLimitExceeded,
                  std::format("{}: it unpacks to more than the limit of {} {} for each of its "
                              "bytes; if it is a real log, unpack it first",
                              name_, ratio, unit));
    };
    bytes_ += unpacked.size();
    line_feeds_ += std::ranges::count(unpacked, '\n');
    returns_ += std::ranges::count(unpacked, '\r');
    require(bytes_, kFreeUnpackedBytes, max_ratio_, "bytes");
    require(std::max(line_feeds_, returns_), kFreeUnpackedLines, kMaxLinesPerPackedByte, "lines");
  }

  std::string name_;
  std::size_t max_ratio_;
  std::size_t bytes_ = 0;
  std::size_t line_feeds_ = 0;
  std::size_t returns_ = 0;
  std::array<char, kUnpackedChunkBytes> chunk_{};
};

class GzipStream final : public UnpackedStream {
 public:
  explicit GzipStream(const std::filesystem::path& path)
      : UnpackedStream(path, kMaxGzipRatio), file_(gzopen(path.c_str(), "rbe"), gzclose) {}

 private:
  std::size_t unpack(std::span<char> out) override {
    const int size = gzread(file_.get(), out.data(), out.size());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (size < 0 || status != Z_OK)
      throw damaged(status == Z_BUF_ERROR ? "it is cut short" : "it is damaged");
    return size;
  }

  std::size_t packed_bytes_read() const override { return gzoffset(file_.get()); }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

class ZstdStream final : public UnpackedStream {
 public:
  ZstdStream(const std::filesystem::path& path, std::ifstream file)
      : UnpackedStream(path, kMaxZstdRatio), file_(std::move(file)) {}

 private:
  std::size_t unpack(std::span<char> out) override {
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size) {
        file_.read(packed_.data(), std::ssize(packed_));
        input_ = {packed_.data(), static_cast<std::size_t>(file_.gcount()), 0};
        bytes_read_ += input_.size;
      }
      if (input_.size == 0 && wanted_ == 0) break;
      wanted_ = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(wanted_) != 0) throw damaged(ZSTD_getErrorName(wanted_));
      if (input_.size == 0 && output.pos == 0) throw damaged("it is cut short");
    }
    return output.pos;
  }

  std::size_t packed_bytes_read() const override { return bytes_read_ - input_.size + input_.pos; }

  std::ifstream file_;
  std::size_t bytes_read_ = 0;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx};
  std::array<char, kUnpackedChunkBytes> packed_{};
  ZSTD_inBuffer input_{};
  std::size_t wanted_ = 0;  // Zero between frames.
};

std::unique_ptr<std::istream> open_stream(const std::filesystem::path& path) {
  std::ifstream file = open_file(path);
  if (path.extension() == ".gz") return std::make_unique<GzipStream>(path);
  if (path.extension() == ".zst") return std::make_unique<ZstdStream>(path, std::move(file));
  return std::make_unique<std::ifstream>(std::move(file));
}

}  // namespace

std::filesystem::path uncompressed_name(const std::filesystem::path& path) {
  const bool is_packed = path.extension() == ".gz" || path.extension() == ".zst";
  return is_packed ? path.parent_path() / path.stem() : path;
}

std::unique_ptr<std::istream> open_uncompressed(const std::filesystem::path& path) {
  // Unpacking twice costs little beside storing. A pipe is checked only as it is read.
  std::error_code ignored;
  if (uncompressed_name(path) != path && is_regular_file(path, ignored))
    open_stream(path)->ignore(std::numeric_limits<std::streamsize>::max());
  return open_stream(path);
}

}  // namespace ocrmem
