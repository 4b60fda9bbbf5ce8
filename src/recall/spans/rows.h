#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

// A network reads a struct of floats as one row. Most are from 0 to 1.
namespace ocrmem {

template <typename Row>
inline constexpr std::size_t kRowWidth = sizeof(Row) / sizeof(float);

template <typename Row>
std::span<const float> floats_of(const std::vector<Row>& rows) {
  return {reinterpret_cast<const float*>(rows.data()), rows.size() * kRowWidth<Row>};
}

inline float one_if(bool holds) { return holds ? 1 : 0; }

inline float share_of(auto part, auto whole) {
  return whole > 0 ? static_cast<float>(part) / static_cast<float>(whole) : 0;
}

// From 0 to about 1 as `count` goes from 0 to 150.
inline float log_scale(auto count) { return std::log1p(static_cast<float>(count)) / 5; }

inline void raise_to(float& value, float other) { value = other > value ? other : value; }

}  // namespace ocrmem
