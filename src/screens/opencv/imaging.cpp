#include "screens/imaging.h"

#include <format>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace ocrmem {
namespace {

// A larger screenshot is of a dense screen, whose letters are large already.
constexpr int kLargestEnlarged = 2000;
// For an ordinary screen, in pixels on each side.
constexpr int kPaperReach = 15;
constexpr int kRuleReach = 20;

cv::Mat view_of(const Raster& raster) {
  return {raster.height, raster.width, CV_8UC3, const_cast<std::uint8_t*>(raster.rgb.data())};
}

Raster white_raster(int width, int height) {
  return {width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height, 255)};
}

cv::Rect within(const Raster& raster, const Rect& rect) {
  return cv::Rect(rect.x, rect.y, rect.width, rect.height) &
         cv::Rect(0, 0, raster.width, raster.height);
}

// The ink that runs straight for longer than any letter.
cv::Mat rules_in(const cv::Mat& ink, cv::Size shape) {
  cv::Mat rules;
  cv::morphologyEx(ink, rules, cv::MORPH_OPEN, cv::getStructuringElement(cv::MORPH_RECT, shape));
  return rules;
}

class OpenCv final : public Imaging {
 public:
  OpenCv() {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    cv::haveImageWriter(".png");  // Fills the table of codecs before any thread can share it.
  }

  Raster decode(std::string_view file) const override try {
    cv::Mat image = cv::imdecode(cv::_InputArray(reinterpret_cast<const std::uint8_t*>(file.data()),
                                                 static_cast<int>(file.size())),
                                 cv::IMREAD_UNCHANGED);
    if (image.empty()) return {};
    if (image.depth() == CV_16U) image.convertTo(image, CV_8U, 1.0 / 257);
    Raster raster = white_raster(image.cols, image.rows);
    cv::Mat rgb = view_of(raster);
    cv::cvtColor(image, rgb, image.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
    if (image.channels() != 4) return raster;
    cv::extractChannel(image, image, 3);
    cv::cvtColor(image, image, cv::COLOR_GRAY2RGB);
    cv::bitwise_not(rgb, rgb);
    cv::multiply(rgb, image, rgb, 1.0 / 255);
    cv::bitwise_not(rgb, rgb);
    return raster;
  } catch (const cv::Exception&) {
    return {};
  }

  Raster shrunk_onto_square(const Raster& raster, int width, int height, int side) const override {
    Raster square = white_raster(side, side);
    cv::resize(view_of(raster), view_of(square)({0, 0, width, height}), {width, height}, 0, 0,
               cv::INTER_AREA);
    return square;
  }

  Flattened flatten(const Raster& screenshot) const override {
    const int density = std::max(screenshot.width, screenshot.height) > kLargestEnlarged ? 2 : 1;
    cv::Mat page;
    cv::Mat paper;
    cv::cvtColor(view_of(screenshot), page, cv::COLOR_RGB2GRAY);
    cv::medianBlur(page, paper, 2 * density * kPaperReach + 1);
    cv::absdiff(page, paper, page);
    const int length = 2 * density * kRuleReach + 1;
    page -= cv::max(rules_in(page, {1, length}), rules_in(page, {length, 1}));
    page.convertTo(page, CV_8U, -1.5, 255);
    const int scale = 2 / density;
    cv::resize(page, page, {}, scale, scale, cv::INTER_CUBIC);
    return {
        std::format("P5 {} {} 255\n", page.cols, page.rows).append(page.ptr<char>(), page.total()),
        scale};
  }

  // It shows on light screens and on dark ones.
  void fill_grey(Raster& raster, const Rect& rect) const override {
    view_of(raster)(within(raster, rect)).setTo(cv::Scalar::all(128));
  }

  void draw_frame(Raster& raster, const Rect& rect, int width) const override {
    for (int inset = 0; inset < width; ++inset)
      cv::rectangle(
          view_of(raster),
          cv::Rect(rect.x + inset, rect.y + inset, rect.width - 2 * inset, rect.height - 2 * inset),
          {255, 0, 0});
  }

  void draw_label(Raster& raster, const Raster& text, int x, int y) const override {
    const cv::Rect place = within(raster, {x, y, text.width, text.height});
    if (place.empty()) return;
    const cv::Mat white_on_black = ~view_of(text)(place - cv::Point(x, y));
    cv::bitwise_or(white_on_black, cv::Scalar(255, 0, 0), view_of(raster)(place));
  }
};

}  // namespace
}  // namespace ocrmem

const void* ocrmem_module() {
  static const ocrmem::OpenCv kOpenCv;
  return static_cast<const ocrmem::Imaging*>(&kOpenCv);
}
