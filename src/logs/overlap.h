#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace ocrmem {

// The items that `later` has from `earlier`, in order, each as its place in `later` and in
// `earlier`. `later` may leave out any, but seldom puts new ones among them, and most often goes on
// from the end. With `may_be_older`, a `later` with which `earlier` starts is taken for a copy of
// that start.
std::vector<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const std::int64_t> earlier,
                                                              std::span<const std::int64_t> later,
                                                              bool may_be_older);

}  // namespace ocrmem
