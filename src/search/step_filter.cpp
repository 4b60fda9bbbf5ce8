#include "search/step_filter.h"

namespace ocrmem {
namespace {

std::set<int> numbers_of(const Catalog& catalog, const std::vector<std::string>& names) {
  std::set<int> numbers;
  for (const std::string& name : names) numbers.insert(catalog.name_number(name));
  return numbers;
}

std::optional<std::set<int>> numbers_of(const Catalog& catalog, const Allowed& allowed) {
  return allowed.names() ? std::optional(numbers_of(catalog, *allowed.names())) : std::nullopt;
}

std::set<std::int64_t> keys_of(const ScopeView& view, const std::vector<std::string>& ids) {
  std::set<std::int64_t> keys;
  for (const std::string& id : ids) {
    if (const auto found = view.survey.keys.find(id); found != view.survey.keys.end())
      keys.insert(found->second);
  }
  return keys;
}

}  // namespace

StepFilter::StepFilter(const Catalog& catalog, const Filter& filter, const ScopeView& view)
    : catalog_(catalog),
      before_key_(view.before_key),
      horizon_(view.survey.horizon),
      since_(filter.since),
      until_(filter.until),
      failed_(filter.failed),
      keys_(view.keys_with_meta),
      roles_(numbers_of(catalog, filter.roles)),
      tools_(numbers_of(catalog, filter.tools)),
      excluded_roles_(numbers_of(catalog, filter.exclude_roles)),
      excluded_keys_(keys_of(view, filter.exclude_ids)) {
  excluded_keys_.insert(view.survey.expired.begin(), view.survey.expired.end());
  for (const std::string& name : filter.exclude_episodes)
    excluded_episodes_.insert(view.episode_index(catalog, name));
  if (const auto& ids = filter.only_ids.names()) {
    std::set<std::int64_t> named = keys_of(view, *ids);
    if (keys_) std::erase_if(named, [&](std::int64_t key) { return !keys_->contains(key); });
    keys_ = std::move(named);
  }
  if (filter.outcome) {
    episodes_.emplace();
    for (const std::int64_t number : view.survey.ended_so)
      episodes_->insert(catalog.episode_index(number));
  }
  if (filter.episode) {
    const int named = view.episode_index(catalog, *filter.episode);
    episodes_ = std::set{!episodes_ || episodes_->contains(named) ? named : kNone};
  }
  allows_all_ = !episodes_ && !failed_.has_value() && !keys_ && !filter.before && !horizon_ &&
                !since_ && !until_ && !roles_ && !tools_ && excluded_roles_.empty() &&
                excluded_episodes_.empty() && excluded_keys_.empty();
}

bool StepFilter::allows(const Catalog::StepRow& step) const {
  return step.key < before_key_ && (!step.has_time || step.stamp >= horizon_) &&
         failed_.value_or(step.is_error) == step.is_error &&
         (!keys_ || keys_->contains(step.key)) &&
         (!episodes_ || episodes_->contains(step.episode)) && (!since_ || step.time() >= since_) &&
         (!until_ || (step.has_time && step.stamp <= until_)) &&
         (!roles_ || roles_->contains(step.role)) && (!tools_ || tools_->contains(step.tool)) &&
         !excluded_roles_.contains(step.role) && !excluded_episodes_.contains(step.episode) &&
         !excluded_keys_.contains(step.key);
}

}  // namespace ocrmem
