#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "base/utf8.h"
#include "ocrmem/error.h"

namespace ocrmem {
namespace {

std::string message_of(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

}  // namespace

Pattern::Pattern(std::string_view expression) {
  int error = 0;
  std::size_t offset = 0;
  code_.reset(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF, &error, &offset, nullptr),
      pcre2_code_free);
  if (!code_)
    throw Error(ErrorCode::kInvalidArgument,
                "the pattern " + quote(expression) + ": " + message_of(error));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
}

std::string_view Pattern::find(std::string_view text, std::size_t offset) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (offset >= text.size()) return {};
  const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                 text.size(), offset, PCRE2_NOTEMPTY, match.get(), nullptr);
  if (status == PCRE2_ERROR_NOMATCH) return {};
  if (status < 0)
    throw Error(ErrorCode::kLimitExceeded, "a pattern cannot be matched: " + message_of(status));
  const std::size_t* bounds = pcre2_get_ovector_pointer(match.get());
  return text.substr(bounds[0], bounds[1] - bounds[0]);
}

void Pattern::for_each_match(std::string_view text,
                             const std::function<void(std::string_view)>& use) const {
  for (std::string_view match = find(text); !match.empty();
       match = find(text, match.data() - text.data() + match.size()))
    use(match);
}

}  // namespace ocrmem
