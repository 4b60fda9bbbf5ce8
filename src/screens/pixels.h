#pragma once

#include "ocrmem/step.h"
#include "screens/imaging.h"

namespace ocrmem {

inline const Imaging& imaging() { return module_of<Imaging>(); }

// A PNG, JPEG or WebP file, told by its content. What is transparent becomes white.
Raster decode_image(const Image& image);

}  // namespace ocrmem
