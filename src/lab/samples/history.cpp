#include "lab/samples/history.h"

#include "lab/samples/cases.h"
#include "lab/samples/scratch_bank.h"
#include "logs/log_file.h"

namespace ocrmem {

std::vector<Step> read_history(const std::filesystem::path& path) {
  std::vector<Step> steps;
  try {
    Import import({.mask_secrets = false});
    import.read(path);
    const ScratchBank scratch;
    Store& store = scratch.bank().store();
    import.commit(store);
    for (const std::string& scope : store.scopes()) {
      std::ranges::move(store.list({.scope = scope}), std::back_inserter(steps));
    }
  } catch (const NotALog&) {
    read_cases(path, [&](Case& labelled) {
      std::ranges::move(labelled.steps, std::back_inserter(steps));
    });
  }
  if (steps.empty()) throw Error(ErrorCode::kInvalidArgument, path.string() + ": it holds no step");
  return steps;
}

}  // namespace ocrmem
