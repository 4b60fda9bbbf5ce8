#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <format>

#include "base/environment.h"
#include "base/platform.h"
#include "base/process.h"
#include "ocrmem/screens.h"
#include "page/renderer/layout.h"

#include "screens/pixels.h"

// It runs as a program, which keeps its crashes, size and licences out of this library. It is given
// pixels, never a user's file or a name.
namespace ocrmem {
namespace {

constexpr float kLeastConfidence = 40;

// The columns and the levels of its table.
enum Column : std::uint8_t {
  kLevel,
  kLeft = 6,
  kTop,
  kWidth,
  kHeight,
  kConfidence,
  kText,
  kColumnCount
};
constexpr std::string_view kLineLevel = "4";
constexpr std::string_view kWordLevel = "5";

struct TextLine {
  Rect rect;
  std::vector<ImageWord> words{};
  float total_confidence = 0;
};

std::filesystem::path find_program(const std::filesystem::path& given) {
  if (!given.empty()) return given;
  const std::filesystem::path beside = library_folder() / "../bin/tesseract";
  std::error_code ignored;
  return variable("OCRMEM_TESSERACT", exists(beside, ignored) ? beside.string() : "tesseract");
}

// Icons and photographs read as lone letters and signs.
bool means_something(const ImageWord& word) {
  int cells = 0;
  for (const char32_t character : decode(word.text))
    cells += u_isalnum(static_cast<UChar32>(character)) != 0 ? cell_count(character) : 0;
  return cells >= 2;
}

std::vector<TextLine> read_table(std::string_view table, int scale) {
  std::vector<TextLine> lines;
  for (const std::string_view row : absl::StrSplit(table, '\n')) {
    const std::vector<std::string_view> cells = absl::StrSplit(row, '\t');
    const auto number = [&](Column column) {
      int value = 0;
      return absl::SimpleAtoi(cells[column], &value) ? value / scale : 0;
    };
    if (cells.size() < kColumnCount) continue;
    const Rect rect{number(kLeft), number(kTop), number(kWidth) + 1, number(kHeight) + 1};
    if (cells[kLevel] == kLineLevel) lines.push_back({rect});
    float confidence = 0;
    if (cells[kLevel] != kWordLevel || lines.empty() ||
        !absl::SimpleAtof(cells[kConfidence], &confidence))
      continue;
    // A word takes its line's height, so that "one" and "(high)" are seen to be level.
    TextLine& line = lines.back();
    // Its rectangles for Chinese may start out of order.
    const int left = line.words.empty() ? rect.x : std::max(rect.x, line.words.back().rect.x);
    line.words.push_back(
        {std::string(cells[kText]), {left, line.rect.y, rect.width, line.rect.height}});
    line.total_confidence += confidence;
  }
  return lines;
}

// Tesseract itself passes over a language that it lacks, which suits only the default.
void require_languages(const TesseractOptions& options, std::string_view languages) {
  const std::vector<std::string> installed = absl::StrSplit(
      output_of({{find_program(options.program), "--list-langs"}, {}, options.timeout}, "", {}),
      '\n');
  for (const std::string_view language : absl::StrSplit(languages, '+', absl::SkipEmpty())) {
    if (!language.starts_with('~') && std::ranges::find(installed, language) == installed.end())
      throw Error(ErrorCode::kNotFound, std::format("the language {} is not installed", language));
  }
}

class TesseractReader final : public ImageReader {
 public:
  explicit TesseractReader(const TesseractOptions& options) {
    std::string languages =
        options.languages.empty() ? variable("OCRMEM_LANGUAGES") : options.languages;
    if (languages.empty()) {
      languages = "eng+chi_sim";
    } else {
      require_languages(options, languages);
    }
    // Mode 11 looks for text anywhere, and not in columns.
    command_ = {{find_program(options.program), "stdin", "stdout", "-l", languages, "--psm", "11",
                 "-c", "tessedit_create_tsv=1"},
                {{"OMP_THREAD_LIMIT", "1"}},
                options.timeout};
  }

  std::string table_of(std::string_view pgm, const std::stop_token& stop) const {
    std::string table = output_of(command_, pgm, stop);
    // Even a blank page has a row of its own, below the heading.
    if (!absl::StrContains(table, "\ttext\n1\t") || !table.ends_with('\n'))
      throw Error(ErrorCode::kIo, command_.arguments.front() + " printed no table");
    return table;
  }

  std::vector<ImageWord> read(const Image& image, const std::stop_token& stop) const override {
    const auto [page, scale] = imaging().flatten(decode_image(image));
    std::vector<ImageWord> words;
    for (TextLine& line : read_table(table_of(page, stop), scale)) {
      if (line.total_confidence >= kLeastConfidence * static_cast<float>(line.words.size()) &&
          std::ranges::any_of(line.words, means_something))
        std::ranges::move(line.words, std::back_inserter(words));
    }
    return words;
  }

 private:
  Command command_;
};

}  // namespace

std::shared_ptr<ImageReader> make_tesseract_reader(const TesseractOptions& options) try {
  imaging();

  const auto reader = std::make_shared<TesseractReader>(options);
  reader->table_of("P5 16 16 255\n" + std::string(256, '\xFF'), {});
  return reader;
} catch (const Error& error) {
  throw Error(ErrorCode::kLocator,
              std::format("to search images, install Tesseract and its languages (on Debian, "
                          "tesseract-ocr), and run `ocrmem read-images` ({})",
                          error.what()));
}

}  // namespace ocrmem
