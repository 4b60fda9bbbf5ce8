#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ocrmem {

// A request's JSON, cut into its fields and messages but not parsed. So what we leave alone goes
// on byte for byte, and a message that was read before costs only a hash.
class Request {
 public:
  // `json` must outlive it.
  explicit Request(std::string_view json);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  std::string_view json() const { return json_; }
  std::span<const std::string_view> messages() const { return messages_; }
  // Its JSON, which is empty if it is missing or null.
  std::string_view field(std::string_view name) const;

  std::string with_messages(std::span<const std::string_view> messages) const;

 private:
  std::string_view json_;
  std::string_view list_;
  std::map<std::string_view, std::string_view> fields_;
  std::string only_message_;  // Responses takes a bare string for one.
  std::vector<std::string_view> messages_;
};

}  // namespace ocrmem
