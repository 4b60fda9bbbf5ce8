#include "screens/blot.h"

#include "ocrmem/error.h"
#include "ocrmem/renderer.h"
#include "screens/pixels.h"
#include "store/images.h"

namespace ocrmem {
namespace {

constexpr int kBlotMargin = 3;  // An engine's rectangle may clip the edge of a letter.

}  // namespace

Image blot(const Image& image, std::span<const Rect> rects) try {
  Raster raster = decode_image(image);
  for (const Rect& rect : rects) {
    // A reader that does not say where its words are.
    if (rect.width == 0 || rect.height == 0 || rect.x >= raster.width || rect.y >= raster.height)
      return withhold(image);
    imaging().fill_grey(raster, {rect.x - kBlotMargin, rect.y - kBlotMargin,
                                 rect.width + 2 * kBlotMargin, rect.height + 2 * kBlotMargin});
  }
  return stand_in_for(image, encode_png(raster));
} catch (const Error&) {
  return withhold(image);
}

Image withhold(const Image& image) {
  constexpr int kSide = 16;
  const std::vector<std::uint8_t> grey(std::size_t{3} * kSide * kSide, 128);
  return stand_in_for(image, encode_png({kSide, kSide, grey}));
}

}  // namespace ocrmem
