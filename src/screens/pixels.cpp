#include "screens/pixels.h"

#include "ocrmem/error.h"
#include "ocrmem/limits.h"
#include "store/images.h"

namespace ocrmem {
namespace {

// Each takes a pass over the whole picture, however few bytes it has.
bool has_too_many_scans(std::string_view file) {
  constexpr int kMaxScans = 500;
  int scans = 0;
  for (std::size_t at = 0; file.starts_with("\xFF\xD8") &&
                           (at = file.find("\xFF\xDA", at + 1)) != std::string_view::npos;)
    ++scans;
  return scans > kMaxScans;
}

}  // namespace

Raster decode_image(const Image& image) {
  const auto require = [](bool holds, const std::string& cause) {
    if (!holds) throw Error(ErrorCode::kInvalidArgument, "the image cannot be decoded: " + cause);
  };
  const std::uint64_t pixels = pixels_of(image.bytes);
  require(pixels > 0, "it is not a PNG, JPEG or WebP file");
  require(pixels <= kMaxImagePixels && !has_too_many_scans(image.bytes), "it is too large");
  Raster raster = imaging().decode(image.bytes);
  require(!raster.rgb.empty(), "it is damaged");
  return raster;
}

}  // namespace ocrmem
