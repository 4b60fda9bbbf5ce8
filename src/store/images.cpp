#include "store/images.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>
#include <png.h>
#include <turbojpeg.h>
#include <webp/decode.h>
#include <zlib.h>

#include <array>
#include <format>

#include "base/digest.h"
#include "ocrmem/limits.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

constexpr std::size_t kImageNameBytes = 12;

// A stand-in's first chunk after the header holds its original's name.
constexpr std::size_t kPngHeaderBytes = 33;
constexpr std::size_t kChunkFieldBytes = 4;  // Its length, its type and its checksum.
constexpr std::string_view kOriginalLabel{"tEXtocrmem original\0", 20};

std::string png_number(std::uint32_t number) {
  std::array<png_byte, kChunkFieldBytes> bytes{};
  png_save_uint_32(bytes.data(), number);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::uint64_t pixels_of(std::string_view file) {
  constexpr std::size_t kPngWidthAt = 16;
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  if (file.size() >= kPngWidthAt + 8 && png_sig_cmp(bytes, 0, 8) == 0) {
    return std::uint64_t{png_get_uint_32(bytes + kPngWidthAt)} *
           png_get_uint_32(bytes + kPngWidthAt + 4);
  }
  int width = 0;
  int height = 0;
  if (WebPGetInfo(bytes, file.size(), &width, &height) == 0) {
    int unused = 0;
    const std::unique_ptr<void, int (*)(void*)> jpeg(tjInitDecompress(), tjDestroy);
    tjDecompressHeader3(jpeg.get(), bytes, file.size(), &width, &height, &unused, &unused);
  }
  return static_cast<std::uint64_t>(std::max(width, 0)) * std::max(height, 0);
}

std::string name_of(const Image& image) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(image.bytes.data()), image.bytes.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return absl::BytesToHexString(hash.substr(0, kImageNameBytes));
}

Image stand_in_for(const Image& original, std::string png) {
  const std::string chunk = std::string(kOriginalLabel) + original_name_of(original);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  png.insert(kPngHeaderBytes,
             png_number(chunk.size() - kChunkFieldBytes) + chunk + png_number(checksum));
  return {"image/png", std::move(png)};
}

std::string original_name_of(const Image& image) {
  constexpr std::size_t kLabelAt = kPngHeaderBytes + kChunkFieldBytes;
  constexpr std::size_t kNameAt = kLabelAt + kOriginalLabel.size();
  const bool stands_in = image.bytes.size() > kNameAt + 2 * kImageNameBytes &&
                         std::string_view(image.bytes).substr(kLabelAt).starts_with(kOriginalLabel);
  return stands_in ? image.bytes.substr(kNameAt, 2 * kImageNameBytes) : name_of(image);
}

void validate(const Image& image) {
  validate_name("image's media type", image.media_type);
  if (const std::uint64_t pixels = pixels_of(image.bytes); pixels > kMaxImagePixels) {
    throw Error(ErrorCode::kLimitExceeded,
                std::format("an image has {} pixels, and the limit is {} megapixels", pixels,
                            kMaxImagePixels / 1'000'000));
  }
}

}  // namespace ocrmem
