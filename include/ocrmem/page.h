#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ocrmem {

// Pages are square, and one of these sizes in pixels.
inline constexpr int kHighResolution = 1024;
inline constexpr int kLowResolution = 512;

enum class ResolutionMode {
  kAdaptive,  // Recent and restored pages are high, the rest low.
  kHigh,
  kLow,
};

struct ResolutionOptions {
  ResolutionMode mode = ResolutionMode::kAdaptive;
  int recent_steps = 5;
  int max_recent_pages = 8;  // So that one huge step does not make every page high.
  int max_restores = 32;     // For each asker. The oldest go first.
};

// One character's cell at high resolution. A wide character takes two.
inline constexpr int kCellWidth = 12;
inline constexpr int kCellHeight = 24;

// In pixels of the page at its own resolution.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rect&) const = default;
};

struct Raster {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb{};  // Rows from the top, three bytes a pixel, no padding.

  bool operator==(const Raster&) const = default;
};

// The line that opens an episode's part of a page.
struct Header {
  Rect name{};
  Rect date{};             // Empty if the steps have no time.
  bool continued = false;  // The episode began on an earlier page.
};

// One segment. Its mark is its index on the page plus one.
struct Box {
  Rect frame{};
  Rect label{};               // The role or call, on a step's first box. Otherwise empty.
  std::vector<Rect> lines{};  // Whole cells. Joined end to end, they are the drawn text.
  int header = 0;             // An index into Page::headers.
};

// All that a locator may know of a page: its pixels and where things are.
struct Page {
  std::string key{};  // Equal keys mean equal pixels.
  int resolution = kHighResolution;
  std::vector<Header> headers{};
  std::vector<Box> boxes{};
  bool follows_previous = false;   // Its first box comes right after the previous page's last.
  std::function<Raster()> draw{};  // Thread-safe.
};

}  // namespace ocrmem
