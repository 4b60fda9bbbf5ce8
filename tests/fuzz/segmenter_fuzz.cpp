#include <cstdlib>

#include "ocrmem/renderer.h"
#include "page/segmenter/segmenter.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const ocrmem::Renderer kRenderer({.system_fonts = false});
  const std::string_view text(bytes, size);
  std::size_t end = 0;
  for (const ocrmem::Segment& part : ocrmem::segment(text)) {
    if (part.begin != end || part.end <= part.begin) std::abort();
    end = part.end;
    if (!part.hidden)
      kRenderer.lay_out(
          {{{.boxes = {{"label", std::string(text.substr(part.begin, end - part.begin))}}}}}, 512);
  }
  if (end != size) std::abort();
  return 0;
}
