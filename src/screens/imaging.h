#pragma once

#include <string>

#include "base/module.h"
#include "ocrmem/page.h"

namespace ocrmem {

struct Flattened {
  std::string pgm;  // A whole file of that format.
  int scale;        // How many of its pixels stand for one of the original's.
};

// The work on pixels, which OpenCV does. What lies outside a raster is passed over.
class Imaging {
 public:
  static constexpr std::string_view kName = "images";
  static constexpr std::string_view kPurpose = "work on images, which needs OpenCV";

  virtual ~Imaging() = default;

  // What is transparent becomes white. Empty if it cannot be decoded.
  virtual Raster decode(std::string_view file) const = 0;
  // Shrunk to this size, at the top left of a white square.
  virtual Raster shrunk_onto_square(const Raster& raster, int width, int height,
                                    int side) const = 0;
  // An OCR engine expects a scanned page. This makes a screenshot like one: dark text on white,
  // whatever each window's colours were, with no rules or frames, and with letters large enough.
  virtual Flattened flatten(const Raster& screenshot) const = 0;

  virtual void fill_grey(Raster& raster, const Rect& rect) const = 0;
  // In red, on the inside of the rectangle.
  virtual void draw_frame(Raster& raster, const Rect& rect, int width) const = 0;
  // Black text on white becomes white on red.
  virtual void draw_label(Raster& raster, const Raster& text, int x, int y) const = 0;
};

}  // namespace ocrmem
