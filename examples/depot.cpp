#include "depot.h"

#include <array>
#include <format>
#include <stdexcept>

namespace {

constexpr std::array kGoods = {"brass hinges", "linen sheets", "copper wire",  "glass jars",
                               "oak planks",   "wool yarn",    "ceramic tile", "rubber seals"};
// So that no ordered crate is still in the window.
constexpr std::size_t kNewestLeftAlone = 10;

}  // namespace

Depot::Depot(int arrivals) : arrivals_left_(arrivals) {}

Task Depot::task(const std::string& episode) {
  return {.episode = episode,
          .instructions =
              "You run a depot. Call next_job again and again, and do what each job says, until "
              "there are no more. Ship a crate only when a job orders it.",
          .tools = Json::parse(R"([
            {"type": "function", "function": {"name": "next_job", "description": "Take the next job",
              "parameters": {"type": "object", "properties": {}}}},
            {"type": "function", "function": {"name": "ship", "description": "Ship an ordered crate",
              "parameters": {"type": "object", "required": ["crate", "seal"],
                "properties": {"crate": {"type": "string"}, "seal": {"type": "string"}}}}}])"),
          .run_tool = [this](const std::string& tool, const Json& arguments) {
            if (tool == "next_job") return next_job();
            if (tool == "ship") return ship(arguments);
            throw std::invalid_argument("there is no tool named " + tool);
          }};
}

std::string Depot::next_job() {
  // A small model that is merely told to stop goes on calling. A question breaks that habit.
  if (arrivals_left_ == 0)
    return "There are no more jobs, and the depot is closed. In one short sentence, how did the "
           "day go?";
  if (++jobs_ % 4 == 0 && stock_.size() > kNewestLeftAlone) {
    const auto index = static_cast<std::ptrdiff_t>(random_() % (stock_.size() - kNewestLeftAlone));
    ordered_ = stock_[index];
    stock_.erase(stock_.begin() + index);
    ++orders_;
    return std::format("Order: call ship for crate {}, with the seal that it arrived with.",
                       ordered_.name);
  }
  --arrivals_left_;
  const char* goods = kGoods.at(random_() % kGoods.size());
  const auto bay = 1 + random_() % 40;
  const Crate& crate = stock_.emplace_back(std::format("CR-{}", 1000 + jobs_ * 37 % 9000),
                                           draw("ABCDEFGHJKMNPQRSTVWXYZ23456789", 8));
  return std::format(
      "Arrival: crate {} ({}) with seal {} is in bay {}. It has no order. Call next_job.",
      crate.name, goods, crate.seal, bay);
}

std::string Depot::ship(const Json& arguments) {
  const Crate order = std::exchange(ordered_, {});
  if (order.name.empty() || order.name != arguments.value("crate", ""))
    throw std::invalid_argument("that crate has no order. Call next_job.");
  if (order.seal != arguments.value("seal", ""))
    throw std::invalid_argument("wrong seal, so the order is lost. Call next_job.");
  ++shipped_;
  return "Shipped. Call next_job.";
}

std::string Depot::draw(std::string_view alphabet, int length) {
  std::string code;
  while (std::ssize(code) < length) code += alphabet[random_() % alphabet.size()];
  return code;
}
