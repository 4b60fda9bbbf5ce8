#pragma once

#include "ocrmem/step.h"

// An image is kept once in its scope, under a name made from its content.
namespace ocrmem {

std::string name_of(const Image& image);

// An image to store in place of `original`, from what encode_png made. It carries the name.
Image stand_in_for(const Image& original, std::string png);

// The name of the image that this one stands in for, or else its own.
std::string original_name_of(const Image& image);

// By the header of a PNG, JPEG or WebP file. Zero for any other.
std::uint64_t pixels_of(std::string_view file);

// Throws if a PNG, JPEG or WebP is over the limit. Nothing here decodes an image.
void validate(const Image& image);

}  // namespace ocrmem
