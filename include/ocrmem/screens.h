#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "ocrmem/page.h"
#include "ocrmem/store.h"

// What is read from an image is not verbatim, so it is kept apart: in a step with the role
// "screen", which is recalled like any other and forgotten with the step that has the image.
namespace ocrmem {

struct ImageWord {
  std::string text{};
  Rect rect{};  // In the image's pixels.
};

// Implementations must be thread-safe. If one throws, that image waits for the next reading, unless
// it is an Error with kInvalidArgument, which says that the image can never be read.
class OCRMEM_API ImageReader {
 public:
  virtual ~ImageReader() = default;
  // The words may come in any order.
  virtual std::vector<ImageWord> read(const Image& image, const std::stop_token& stop) const = 0;
};

struct TesseractOptions {
  // If empty, $OCRMEM_TESSERACT, or the one beside our command, or the one on the path.
  std::filesystem::path program{};
  // Joined by +. If empty, $OCRMEM_LANGUAGES, or those of eng and chi_sim that are installed.
  std::string languages{};
  std::chrono::milliseconds timeout = std::chrono::minutes(1);  // For each image.
};

// Reads PNG, JPEG and WebP. If the program does not run, or lacks a language that was named, that
// is kLocator, and says what to install.
OCRMEM_API std::shared_ptr<ImageReader> make_tesseract_reader(const TesseractOptions& options = {});

struct ReadImagesOptions {
  std::optional<std::string> scope{};  // By default, all of them.
  std::shared_ptr<ImageReader>
      reader{};                  // By default Tesseract, which is looked for only if needed,
  TesseractOptions tesseract{};  // with these options.
  bool again = false;            // Also reads those that were read before, or that gave nothing.
  int threads = 0;               // By default, one for each core.
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
  std::stop_token stop{};
  std::set<std::string> put_off{};  // The names of images to leave for another time.
};

struct ReadImagesReport {
  std::size_t read = 0;                   // Images, with or without words.
  std::vector<std::string> failures{};    // One for each of the others.
  std::set<std::string> still_pending{};  // The names of those of them that are worth another try.
};

// Reads the images that have not been read. It holds no lock meanwhile, and keeps each as it goes.
// Words that masking takes are blotted out of the stored image, which gets a new name.
OCRMEM_API ReadImagesReport read_images(Store& store, const ReadImagesOptions& options = {});

struct Mark {
  int number = 0;
  std::vector<Rect> rects{};
};

// The image, with red boxes on each mark's rectangles and its number beside the first.
OCRMEM_API Raster draw_marks(const Image& image, std::span<const Mark> marks);

}  // namespace ocrmem
