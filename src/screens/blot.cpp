#include "screens/blot.h"

#include <algorithm>

#include "ocrmem/error.h"
#include "ocrmem/renderer.h"
#include "screens/pixels.h"
#include "store/images.h"

namespace ocrmem {
namespace {

constexpr std::uint8_t kBlotGrey = 128;  // It shows on light screens and on dark ones.
constexpr int kBlotMargin = 3;           // An engine's rectangle may clip the edge of a letter.

void paint_over(const Rect& rect, Raster& raster) {
  const int left = std::clamp(rect.x - kBlotMargin, 0, raster.width);
  const int right = std::clamp(rect.x + rect.width + kBlotMargin, left, raster.width);
  const int bottom = std::min(rect.y + rect.height + kBlotMargin, raster.height);
  for (std::ptrdiff_t y = std::max(rect.y - kBlotMargin, 0); y < bottom; ++y)
    std::fill_n(raster.rgb.begin() + 3 * (y * raster.width + left), 3 * (right - left), kBlotGrey);
}

}  // namespace

Image blot(const Image& image, std::span<const Rect> rects) try {
  Raster raster = decode_image(image);
  for (const Rect& rect : rects) {
    // A reader that does not say where its words are.
    if (rect.width == 0 || rect.height == 0 || rect.x >= raster.width || rect.y >= raster.height)
      return withhold(image);
    paint_over(rect, raster);
  }
  return stand_in_for(image, encode_png(raster));
} catch (const Error&) {
  return withhold(image);
}

Image withhold(const Image& image) {
  constexpr int kSide = 16;
  const std::vector<std::uint8_t> grey(std::size_t{3} * kSide * kSide, kBlotGrey);
  return stand_in_for(image, encode_png({kSide, kSide, grey}));
}

}  // namespace ocrmem
