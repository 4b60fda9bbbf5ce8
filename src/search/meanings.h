#pragma once

#include <mutex>
#include <stop_token>

#include "ocrmem/encoder.h"
#include "store/storage.h"

namespace ocrmem {

// One scope's sentence vectors, by segment number. They are made when a recall first needs them,
// so a write never waits for the encoder. Not thread-safe.
class Meanings {
 public:
  // Every segment up to this number has been seen.
  std::uint32_t newest() const { return newest_; }
  std::size_t bytes() const {
    return sizeof(*this) + values_.capacity() + inverse_norms_.capacity() * sizeof(float);
  }

  // Reads or makes the vectors of these segments, which are in order of number. With `keep`, those
  // that it makes are stored, if the bank can be written.
  void add(Storage& storage, std::string_view scope, const Encoder& encoder,
           std::span<const SegmentAddress> segments, bool keep, const std::stop_token& stop);

  // The cosine of each with the query.
  std::vector<float> compare(const Encoder& encoder, std::string_view query);

 private:
  void add_batch(Storage& storage, std::string_view scope, const Encoder& encoder,
                 std::span<const SegmentAddress> segments, bool keep);
  void put(std::uint32_t number, std::string_view vector);
  std::vector<std::string> encode(const Encoder& encoder, std::span<const std::string> texts);

  std::uint32_t newest_ = 0;
  std::size_t width_ = 0;
  std::vector<std::int8_t> values_;
  std::vector<float> inverse_norms_;
};

}  // namespace ocrmem
