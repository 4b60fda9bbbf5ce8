// OpenCV lets libpng and libjpeg print their complaints. Where it is linked statically, the linker
// sends its calls here instead.
#include <png.h>

#include <cstdio>  // Before libjpeg's header, which needs it.

#include <jpeglib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {

decltype(png_create_read_struct) __real_png_create_read_struct;
decltype(jpeg_std_error) __real_jpeg_std_error;

png_structp __wrap_png_create_read_struct(png_const_charp version, png_voidp own,
                                          png_error_ptr /*on_error*/,
                                          png_error_ptr /*on_warning*/) {
  return __real_png_create_read_struct(
      version, own, [](png_structp png, png_const_charp) { png_longjmp(png, 1); },
      [](png_structp, png_const_charp) {});
}

jpeg_error_mgr* __wrap_jpeg_std_error(jpeg_error_mgr* errors) {
  __real_jpeg_std_error(errors)->output_message = [](j_common_ptr) {};
  return errors;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
