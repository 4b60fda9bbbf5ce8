#include "recall/score/ranker_file.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <utility>

#include "base/json.h"
#include "base/line_reader.h"
#include "ocrmem/error.h"

#include "shipped_ranker.h"

namespace ocrmem {
namespace {

// Changes whenever old weights would be misread, as they are if a feature changes or moves.
constexpr const char* kRankerFormat = "ocrmem-ranker-1";
constexpr std::uintmax_t kMaxRankerBytes = 16 << 20;
using All = RankerWeights;
constexpr std::pair<const char*, Network All::*> kParts[] = {
    {"spans", &All::spans}, {"values", &All::values},     {"confidence", &All::confidence},
    {"names", &All::names}, {"passages", &All::passages}, {"reminders", &All::reminders},
    {"gate", &All::gate}};

// New features go at the end of a row, and have no weight in a file that was fitted without them.
void fit_to_row(Network& network, std::size_t inputs) {
  if (!network.layers.empty()) {
    auto& [weights, biases] = network.layers.front();
    if (!weights.empty() && !biases.empty() && weights.size() % biases.size() == 0)
      weights.resize(std::max(weights.size(), inputs * biases.size()));
  }
  for (const Network::Layer& layer : network.layers) {
    const auto is_sane = [](float value) { return std::abs(value) < 1e4F; };
    if (layer.biases.empty() ||
        layer.weights.size() != std::exchange(inputs, layer.biases.size()) * layer.biases.size() ||
        !std::ranges::all_of(layer.weights, is_sane) || !std::ranges::all_of(layer.biases, is_sane))
      throw std::invalid_argument("a layer has the wrong size, or an impossible weight");
  }
  if (inputs != 1 || network.layers.size() > 4)
    throw std::invalid_argument("a network has the wrong layers");
}

Network network_from(const Json& layers) {
  Network network;
  for (const Json& each : layers) {
    Network::Layer& layer = network.layers.emplace_back();
    each.at("weights").get_to(layer.weights);
    each.at("biases").get_to(layer.biases);
  }
  return network;
}

RankerWeights weights_from(const Json& file) {
  if (string_member(file, "format") != kRankerFormat)
    throw std::invalid_argument(std::format("its format is not {}", kRankerFormat));
  RankerWeights weights = shipped_ranker();
  for (const auto& [name, part] : kParts) {
    const std::size_t inputs = (weights.*part).inputs();
    // Every release has written these. A file that lacks a later part keeps the shipped one.
    const bool is_required =
        part == &All::spans || part == &All::values || part == &All::confidence;
    if (is_required || file.contains(name)) weights.*part = network_from(file.at(name));
    fit_to_row(weights.*part, inputs);
  }
  return weights;
}

Json json_of_network(const Network& network) {
  const auto rounded = [](const std::vector<float>& values) {
    Json list = Json::array();
    for (const double value : values) list.push_back(std::round(value * 1e4) / 1e4);
    return list;
  };
  Json layers;
  for (const auto& [weights, biases] : network.layers)
    layers.push_back({{"weights", rounded(weights)}, {"biases", rounded(biases)}});
  return layers;
}

}  // namespace

RankerWeights read_ranker(const std::filesystem::path& path) {
  if (path.empty()) return shipped_ranker();
  std::ifstream file = open_file(path);
  try {
    if (std::filesystem::file_size(path) > kMaxRankerBytes)
      throw std::invalid_argument("it is too large");
    return weights_from(parse_json(std::string(std::istreambuf_iterator<char>(file), {})));
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kInvalidArgument,
                std::format("{}: not a ranker for this release: {}", path.string(), error.what()));
  }
}

void write_ranker(const RankerWeights& weights, const std::filesystem::path& path) {
  Json file = {{"format", kRankerFormat}};
  for (const auto& [name, part] : kParts) file[name] = json_of_network(weights.*part);
  if (!(std::ofstream(path, std::ios::binary) << dump_json(file) << '\n' << std::flush))
    throw Error(ErrorCode::kIo, path.string() + ": cannot be written");
}

}  // namespace ocrmem
