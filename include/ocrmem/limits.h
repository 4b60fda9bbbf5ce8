#pragma once

#include <cstddef>

namespace ocrmem {

// Input past one of these is refused with ErrorCode::kLimitExceeded.
inline constexpr std::size_t kMaxStepBytes = std::size_t{64} << 20;  // Text, metadata and images.
inline constexpr std::size_t kMaxQueryBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxNameBytes = 1024;  // A scope, id, episode, role, tool or call id.
inline constexpr int kMaxJsonDepth = 256;
inline constexpr std::size_t kMaxRedactedBytes = 8192;
inline constexpr std::size_t kMaxImagePixels = 64'000'000;

}  // namespace ocrmem
