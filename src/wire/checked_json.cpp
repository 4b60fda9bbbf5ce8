#include "wire/checked_json.h"

#include "base/json.h"

namespace ocrmem {

std::string checked_json(std::string_view text) {
  JsonNesting().scan(text);
  return mend_surrogates(text).value_or(std::string(text));
}

}  // namespace ocrmem
