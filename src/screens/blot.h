#pragma once

#include <span>

#include "ocrmem/page.h"
#include "ocrmem/step.h"

// Images to store in place of one that shows a secret.
namespace ocrmem {

// A PNG with these rectangles painted over. An image that cannot be redrawn is withheld.
Image blot(const Image& image, std::span<const Rect> rects);

// A small grey PNG that shows nothing of the image.
Image withhold(const Image& image);

}  // namespace ocrmem
