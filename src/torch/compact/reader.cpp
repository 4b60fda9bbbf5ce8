#include "torch/compact/reader.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace ocrmem::compact {
namespace {

constexpr std::size_t kMaxRememberedCells = 1 << 18;
constexpr const char* kKeys = "lexicon.keys";
constexpr const char* kVectors = "lexicon.vectors";

template <int Shrink>
std::size_t hash_pixels(const Raster& raster, int x, int y) {
  constexpr std::size_t kRowBytes = 3 * kCellWidth / Shrink;
  std::array<char, kRowBytes * kCellHeight / Shrink> pixels;
  for (std::size_t row = 0; row < kCellHeight / Shrink; ++row) {
    std::memcpy(&pixels[row * kRowBytes], &raster.rgb[3 * ((y + row) * raster.width + x)],
                kRowBytes);
  }
  return std::hash<std::string_view>()({pixels.data(), pixels.size()});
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

Tensors lexicon_of(const std::vector<std::int64_t>& keys, const std::vector<float>& vectors) {
  const at::Tensor rows = at::tensor(vectors).view({-1, kMeaningWidth});
  const at::Tensor scaled = 127 * rows / rows.abs().amax(1, true).clamp_min(1e-9);
  return {{kKeys, at::tensor(keys)}, {kVectors, scaled.round().to(at::kChar)}};
}

}  // namespace

Reader::Reader(const Weights& weights, std::size_t cache_bytes)
    : parameters_(weights, at::kCPU),
      encoder_(parameters_),
      weights_(parameters_.all()),
      readings_(cache_bytes) {
  const at::Tensor keys = weights_[kKeys] = weights.get(kKeys, {-1}).to(at::kLong, false, true);
  vectors_ = weights_[kVectors] = weights.get(kVectors, {keys.size(0), kMeaningWidth}).clone();
  if (keys.numel() == 0) weights.fail("its lexicon is empty");
  rows_.reserve(keys.size(0));
  for (const std::int64_t key : std::span(keys.const_data_ptr<std::int64_t>(), keys.size(0))) {
    rows_.emplace(key, rows_.size());
  }
}

Tensors Reader::teach(const ReadingLessons& lessons, std::uint64_t seed) {
  std::vector<std::int64_t> keys(1);
  std::vector<float> vectors(kMeaningWidth);
  Weights weights{.tensors = Encoder::teach(lessons.glyphs, seed)};
  weights.tensors.merge(lexicon_of(keys, vectors));
  // A word enters the lexicon by how it looks.
  const Reader reader(weights, 0);
  std::set<std::uint64_t> seen;
  for (const auto& [word, vector] : lessons.words) {
    const Reading reading = reader.read_row(lessons.draw_text(word));
    if (reading.words.size() != 1 || !seen.insert(reading.words[0].key).second) continue;
    keys.push_back(static_cast<std::int64_t>(reading.words[0].key));
    vectors.insert(vectors.end(), vector.begin(), vector.end());
    vectors.resize(keys.size() * kMeaningWidth);
  }
  Tensors taught = lexicon_of(keys, vectors);
  taught.merge(weights.tensors);
  return taught;
}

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

at::Tensor Reader::meanings(std::span<const Word> words) const {
  std::vector<std::int64_t> rows(words.size());
  std::ranges::transform(words, rows.begin(), &Word::row);
  const at::Tensor vectors = vectors_.index_select(0, at::tensor(rows)).to(at::kFloat);
  return vectors.div_(vectors.norm(2, 1, true).clamp_min_(1e-6));
}

// Cells with the same pixels are encoded once.
std::vector<Cell> Reader::read_cells(const Raster& raster, std::span<const Rect> lines,
                                     int shrink) const {
  std::vector<Cell> cells;
  const std::scoped_lock lock(mutex_);
  if (cells_by_pixels_.size() > kMaxRememberedCells) cells_by_pixels_.clear();
  for (const Rect& line : lines) {
    check_inside(raster, line, shrink);
    for (int x = line.x; x < line.x + line.width; x += kCellWidth / shrink) {
      const std::size_t hash =
          shrink == 1 ? hash_pixels<1>(raster, x, line.y) : hash_pixels<2>(raster, x, line.y);
      auto known = cells_by_pixels_.find(hash);
      if (known == cells_by_pixels_.end()) {
        const Ink ink = ink_at(raster, x, line.y, shrink);
        known = cells_by_pixels_.emplace(hash, encoder_.encode(ink)).first;
      }
      cells.push_back(known->second);
    }
  }
  return cells;
}

std::vector<Word> Reader::look_up(Vocabulary vocabulary) const {
  std::vector<Word> words = std::move(vocabulary).release();
  words.shrink_to_fit();
  for (Word& word : words) {
    if (const auto found = rows_.find(word.key); found != rows_.end()) word.row = found->second;
  }
  return words;
}

}  // namespace ocrmem::compact
