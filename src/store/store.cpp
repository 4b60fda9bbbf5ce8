#include "ocrmem/store.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <format>

#include "base/utf8.h"
#include "store/images.h"
#include "store/masking.h"
#include "store/steps.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {

bool is_url(std::string_view location) {
  return absl::StartsWithIgnoreCase(location, "postgres") &&
         location.substr(0, location.find('/')).ends_with(':');
}

Store::Store(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}

Store Store::open(const std::filesystem::path& path, const StoreOptions& options) {
  return Store(is_url(path.native()) ? open_postgres(path.native(), options)
                                     : open_sqlite(path, options));
}

Added Store::add(const Step& step, const AddOptions& options) {
  return add_all({&step, 1}, options).front();
}

std::vector<Added> Store::add_all(std::span<const Step> steps, const AddOptions& options) {
  const bool masks = storage_->options().mask_secrets;
  std::vector<std::optional<Step>> masked(steps.size());
  std::vector<Prepared> prepared;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    validate(steps[i]);
    if (masks && !mask_secrets(masked[i].emplace(steps[i]))) masked[i].reset();
    prepared.push_back(prepare(masked[i] ? *masked[i] : steps[i], options.stamp));
  }
  std::vector<Added> added = add_prepared(*storage_, prepared, options, masks);
  for (std::size_t i = 0; i < added.size(); ++i) added[i].masked = masked[i].has_value();
  return added;
}

std::optional<Step> Store::get(std::string_view scope, std::string_view id) const {
  std::vector<Step> steps = storage_->ask([&](Reader& reader) {
    return read_sound_steps(reader, {.scope = scope, .ids = {{std::string(id)}}});
  });
  return steps.empty() ? std::nullopt : std::optional(std::move(steps.front()));
}

std::optional<Image> Store::image(std::string_view scope, std::string_view name) const {
  auto image = storage_->ask([&](Reader& reader) { return reader.image(scope, name); });
  if (image && name_of(*image) != name) {
    throw Error(ErrorCode::kDamaged,
                std::format("the bank is damaged: image {} has changed", quote(name)));
  }
  return image;
}

std::vector<Step> Store::around(std::string_view scope, std::string_view id, int before,
                                int after) const {
  if (before < 0 || after < 0) {
    throw Error(ErrorCode::kInvalidArgument, "the number of neighbours is negative");
  }
  return storage_->read([&](Reader& reader) {
    const StoredStep middle = require_step(reader, scope, id);
    const std::vector<StoredStep> earlier = reader.steps({.scope = scope,
                                                          .episode = middle.step.episode,
                                                          .before = count_of(middle.key),
                                                          .newest_first = true,
                                                          .limit = before});
    return read_sound_steps(
        reader, {.scope = scope,
                 .episode = middle.step.episode,
                 .after = count_of(earlier.empty() ? middle.key : earlier.back().key) - 1,
                 .limit = std::ssize(earlier) + 1 + after});
  });
}

std::vector<std::string> Store::scopes() const {
  return storage_->ask([](Reader& reader) { return reader.scopes(); });
}

}  // namespace ocrmem
