#include "screens/marks.h"

#include <algorithm>
#include <utility>

#include "base/digest.h"
#include "ocrmem/renderer.h"
#include "page/renderer/layout.h"
#include "screens/pixels.h"

namespace ocrmem {
namespace {

constexpr int kMarkPadding = 3;

// Padded, and then cut to the picture.
Rect frame_around(const Rect& rect, const Raster& raster) {
  const auto within = [](std::int64_t value, int size) {
    return static_cast<int>(std::clamp<std::int64_t>(value, 0, size));
  };
  const int x = within(std::int64_t{rect.x} - kMarkPadding, raster.width);
  const int y = within(std::int64_t{rect.y} - kMarkPadding, raster.height);
  return {x, y, within(std::int64_t{rect.x} + rect.width + kMarkPadding, raster.width) - x,
          within(std::int64_t{rect.y} + rect.height + kMarkPadding, raster.height) - y};
}

// White on red, and outside the frame if there is room, so that it hides none of the words.
void draw_number(int number, const Rect& frame, Raster& raster) {
  static const Renderer kRenderer({.system_fonts = false});
  const Raster digits = kRenderer.draw_text(std::to_string(number));
  const bool fits_left = frame.x >= digits.width;
  const int left = fits_left ? frame.x - digits.width : frame.x;
  const int top = fits_left ? frame.y : std::max(0, frame.y - digits.height);
  imaging().draw_label(raster, digits, left, top);
}

Raster with_marks(Raster raster, std::span<const Mark> marks) {
  for (const Mark& mark : marks) {
    for (const Rect& rect : mark.rects)
      imaging().draw_frame(raster, frame_around(rect, raster), kFrameWidth);
  }
  for (const Mark& mark : marks) {
    if (!mark.rects.empty()) draw_number(mark.number, frame_around(mark.rects[0], raster), raster);
  }
  return raster;
}

}  // namespace

Raster draw_marks(const Image& image, std::span<const Mark> marks) {
  return with_marks(decode_image(image), marks);
}

Page page_of_image(const Image& image, std::span<const Rect> boxes, int resolution) {
  const Raster whole = decode_image(image);
  const int longest = std::max({whole.width, whole.height, resolution});
  const auto shrunk = [&](int size) {
    return static_cast<int>(std::int64_t{size} * resolution / longest);
  };
  Raster square = imaging().shrunk_onto_square(whole, std::max(1, shrunk(whole.width)),
                                               std::max(1, shrunk(whole.height)), resolution);

  Page page{.resolution = resolution, .headers = {{}}};
  Digest key = Digest().add(image.bytes).add(resolution);
  std::vector<Mark> marks;
  for (const Rect& box : boxes) {
    const Rect rect{shrunk(box.x), shrunk(box.y), shrunk(box.width), shrunk(box.height)};
    key.add(rect.x).add(rect.y).add(rect.width).add(rect.height);
    page.boxes.push_back({.frame = frame_around(rect, square)});
    marks.push_back({static_cast<int>(page.boxes.size()), {rect}});
  }
  page.key = key.hex();
  page.draw = [drawn = std::make_shared<const Raster>(with_marks(std::move(square), marks))] {
    return *drawn;
  };
  return page;
}

}  // namespace ocrmem
