#include "base/json.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <unicode/utf16.h>

#include <format>

#include "base/utf8.h"
#include "ocrmem/limits.h"

namespace ocrmem {
namespace {

// The parser's words, without its own position or its copy of the input.
std::string cause_of(const Json::exception& error) {
  std::string_view message = error.what();
  for (const std::string_view opening : {"] ", " - "}) {
    if (const auto found = message.find(opening); found != std::string_view::npos) {
      message.remove_prefix(found + opening.size());
    }
  }
  return "invalid JSON: " + one_line(message.substr(0, message.find("; last read")), 160);
}

// The unit of a \u escape at the start of the text, or else zero.
std::uint32_t escaped_unit(std::string_view text) {
  std::uint32_t unit = 0;
  return text.size() >= 6 && text.starts_with("\\u") &&
                 absl::SimpleHexAtoi(text.substr(2, 4), &unit)
             ? unit
             : 0;
}

// Builds a value from the parser's events. The library's own builder searches an ordered object for
// each new key, which is quadratic.
class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(string_t& name) override { return add(std::move(name)); }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_array() override { return add(close()); }

  // Of two members with one key, the later value takes the earlier place.
  bool end_object() override {
    Json::array_t items = close();
    Json::object_t object;
    object.reserve(items.size() / 2);
    absl::flat_hash_map<std::string_view, Json*> values(items.size() / 2);
    for (std::size_t i = 0; i < items.size(); i += 2) {
      const auto& name = items[i].get_ref<const std::string&>();
      Json*& value = values[name];
      if (value == nullptr) value = &object.emplace_back(name, nullptr).second;
      *value = std::move(items[i + 1]);
    }
    return add(std::move(object));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw JsonError(cause_of(error), position - 1, false);
  }

  Json finish() && { return std::move(open_.front().front()); }

 private:
  bool add(Json value) {
    open_.back().push_back(std::move(value));
    return true;
  }
  bool open() {
    open_.emplace_back();
    return true;
  }
  Json::array_t close() {
    Json::array_t items = std::move(open_.back());
    open_.pop_back();
    return items;
  }

  std::vector<Json::array_t> open_{1};  // An object's has its keys and values in turn.
};

}  // namespace

std::optional<std::string> mend_surrogates(std::string_view text) {
  std::optional<std::string> mended;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos;
       at = text.find('\\', at + 2)) {
    const std::uint32_t unit = escaped_unit(text.substr(at));
    if (U16_IS_LEAD(unit) && U16_IS_TRAIL(escaped_unit(text.substr(at + 6)))) {
      at += 6;
    } else if (U16_IS_SURROGATE(unit)) {
      if (!mended) mended = text;
      mended->replace(at + 2, 4, "FFFD");
    }
  }
  return mended;
}

void JsonNesting::scan(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (in_string) {
      in_string = byte != '"';
      if (byte == '\\') ++i;
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == ']' || byte == '}') {
      --depth;
    } else if ((byte == '[' || byte == '{') && ++depth > kMaxJsonDepth) {
      throw Error(ErrorCode::kLimitExceeded,
                  std::format("JSON is nested more than {} deep", kMaxJsonDepth));
    }
  }
}

Json parse_json(std::string_view text) {
  JsonNesting().scan(text);
  // The parser would take a NUL for the end of its input.
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    throw JsonError("invalid JSON: a NUL byte", nul, false);
  }
  try {
    const std::optional<std::string> mended = mend_surrogates(text);
    JsonBuilder builder;
    Json::sax_parse(mended ? std::string_view(*mended) : text, &builder);
    return std::move(builder).finish();
  } catch (const JsonError& error) {
    const std::string_view rest = text.substr(std::min(error.offset(), text.size()));
    const bool is_python = rest.starts_with("NaN") || rest.starts_with("Infinity");
    throw JsonError(
        is_python ? "invalid JSON: NaN and Infinity are not JSON; write null" : error.what(),
        error.offset(), rest.empty());
  }
}

std::string dump_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string_view string_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : "";
}

}  // namespace ocrmem
