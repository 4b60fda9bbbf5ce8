#include "locator/compact/reader.h"

#define XXH_INLINE_ALL  // A hash of a known length is faster.
#include <xxhash.h>

#include <cstring>

#include "ocrmem/error.h"

namespace ocrmem::compact {
namespace {

constexpr std::size_t kMaxRememberedCells = 1 << 18;

template <int Shrink>
std::uint64_t hash_pixels(const Raster& raster, int x, int y) {
  constexpr std::size_t kRowBytes = 3 * kCellWidth / Shrink;
  std::array<char, kRowBytes * kCellHeight / Shrink> pixels;
  for (std::size_t row = 0; row < kCellHeight / Shrink; ++row) {
    std::memcpy(&pixels[row * kRowBytes], &raster.rgb[3 * ((y + row) * raster.width + x)],
                kRowBytes);
  }
  return XXH3_64bits(pixels.data(), pixels.size());
}

void check_inside(const Raster& raster, const Rect& line, int shrink) {
  if (line.x < 0 || line.y < 0 || line.width % (kCellWidth / shrink) != 0 ||
      line.width > raster.width - line.x || kCellHeight / shrink > raster.height - line.y ||
      raster.rgb.size() != std::size_t{3} * raster.width * raster.height) {
    throw Error(ErrorCode::kInvalidArgument, "a line is not whole cells inside its page");
  }
}

std::size_t bytes_of(const Reading& reading) {
  std::size_t bytes = reading.words.size() * sizeof(Word);
  for (const Reading::Box& box : reading.boxes)
    bytes += 256 + box.text.tokens.capacity() * sizeof(Token);
  return bytes + 256;
}

}  // namespace

std::shared_ptr<const Reading> Reader::read_page(const Page& page) const {
  if (auto known = readings_.find(page.key)) return known;
  const Raster raster = page.draw();
  const int shrink = page.resolution == kLowResolution ? 2 : 1;
  Vocabulary vocabulary;
  const auto read = [&](std::span<const Rect> lines) {
    return vocabulary.read(read_cells(raster, lines, shrink));
  };
  Reading reading;
  for (const Header& header : page.headers) {
    reading.headers.push_back({read({&header.name, 1}), read({&header.date, 1})});
  }
  for (const Box& box : page.boxes)
    reading.boxes.push_back({read({&box.label, 1}), read(box.lines)});
  reading.words = look_up(std::move(vocabulary));
  const std::size_t bytes = bytes_of(reading);
  auto shared = std::make_shared<const Reading>(std::move(reading));
  return page.key.empty() ? shared : readings_.insert(page.key, shared, bytes);
}

Reading Reader::read_row(const Raster& row) const {
  const Rect line{0, 0, row.width, kCellHeight};
  Vocabulary vocabulary;
  Reading reading;
  reading.boxes.push_back({{}, vocabulary.read(read_cells(row, {&line, 1}, 1))});
  reading.words = look_up(std::move(vocabulary));
  return reading;
}

// Cells with the same pixels are encoded once.
std::vector<Cell> Reader::read_cells(const Raster& raster, std::span<const Rect> lines,
                                     int shrink) const {
  struct Place {
    int x;
    int y;
    std::uint64_t hash;
  };
  std::vector<Place> places;
  for (const Rect& line : lines) {
    check_inside(raster, line, shrink);
    for (int x = line.x; x < line.x + line.width; x += kCellWidth / shrink)
      places.push_back(
          {x, line.y, (shrink == 1 ? hash_pixels<1> : hash_pixels<2>)(raster, x, line.y)});
  }
  std::vector<Cell> cells;
  cells.reserve(places.size());
  const std::scoped_lock lock(mutex_);
  if (cells_by_pixels_.size() > kMaxRememberedCells) cells_by_pixels_.clear();
  for (const auto& [x, y, hash] : places) {
    auto known = cells_by_pixels_.find(hash);
    if (known == cells_by_pixels_.end())
      known = cells_by_pixels_.emplace(hash, encoder_.encode(ink_at(raster, x, y, shrink))).first;
    cells.push_back(known->second);
  }
  return cells;
}

std::vector<Word> Reader::look_up(Vocabulary vocabulary) const {
  std::vector<Word> words = std::move(vocabulary).release();
  words.shrink_to_fit();
  for (Word& word : words) word.row = lexicon_.row_of(word.key);
  return words;
}

}  // namespace ocrmem::compact
