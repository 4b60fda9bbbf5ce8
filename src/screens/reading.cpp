#include <algorithm>
#include <format>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "base/utf8.h"
#include "ocrmem/limits.h"
#include "ocrmem/screens.h"
#include "screens/blot.h"
#include "screens/rows.h"
#include "store/facts.h"
#include "store/images.h"
#include "store/masking.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

struct PendingImage {
  std::string scope;
  std::string name;
  std::vector<std::string> owners{};  // The ids of the steps that wait for it.
};

std::vector<PendingImage> find_pending(Reader& reader, const ReadImagesOptions& options) {
  const std::vector<ImageUse> uses = reader.image_uses(options.scope, options.again);
  std::vector<StepName> screens;
  for (const ImageUse& use : uses)
    screens.push_back({use.scope, screen_id(use.step_id, use.image)});
  const std::vector<Whereabouts> found = Pasts(reader).look_up(screens);
  std::vector<PendingImage> pending;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Presence presence = found[i].presence;
    if (presence == Presence::kForgotten || (presence == Presence::kStored && !options.again) ||
        options.put_off.contains(uses[i].image))
      continue;
    const auto [place, is_new] = places.try_emplace({uses[i].scope, uses[i].image}, pending.size());
    if (is_new) pending.push_back({uses[i].scope, uses[i].image});
    pending[place->second].owners.push_back(uses[i].step_id);
  }
  return pending;
}

// What came of reading an image.
struct ImageOutcome {
  ScreenText screen{};
  std::optional<Image> blotted{};  // To be stored in its place.
  std::string failure{};
  bool stays_pending = false;
};

bool masks_images_of(Storage& bank, std::string_view scope) {
  return bank.options().mask_secrets ||
         bank.ask([&](Reader& reader) { return reader.scope(scope).masks_images; });
}

ImageOutcome read_image(const ImageReader& reader, const Image& image, bool masks,
                        const Redactions& redactions, const std::stop_token& stop) try {
  ImageOutcome outcome{join_rows(reader.read(image, stop))};
  validate(Step{.text = outcome.screen.text});
  auto& [text, words] = outcome.screen;
  std::vector<Rect> taken = redactions.apply(text, words);
  if (masks) std::ranges::copy(mask_words(text, words), std::back_inserter(taken));
  if (!taken.empty()) outcome.blotted = blot(image, taken);
  return outcome;
} catch (const Error& error) {
  return {.failure = error.what(),
          .stays_pending = error.code() != ErrorCode::kInvalidArgument &&
                           error.code() != ErrorCode::kLimitExceeded};
} catch (const std::exception& error) {
  return {.failure = error.what(), .stays_pending = true};
}

std::vector<StoredStep> whole_steps(Writer& writer, const PendingImage& image,
                                    const std::vector<std::string>& ids) {
  return writer.steps({.scope = image.scope, .ids = ids, .detail = StepQuery::Detail::kWhole});
}

// Puts the blotted image into its owner, and returns that image's name. `steps` gets the owner, and
// what was read from its other images, as replacing the owner removes that.
std::string replace_image(Writer& writer, const PendingImage& image, const Image& blotted,
                          const StoredStep& owner, std::vector<Step>& steps) {
  Step& step = steps.emplace_back(whole_steps(writer, image, {owner.step.id}).at(0).step);
  std::vector<Image*> places;
  std::vector<std::string> other_screens;
  for (Image& each : step.images) {
    if (const std::string name = name_of(each); name != image.name) {
      other_screens.push_back(screen_id(step.id, name));
    } else {
      places.push_back(&(each = blotted));
    }
  }
  if (size_of(step) > kMaxStepBytes) {
    for (Image* place : places) *place = withhold(blotted);
  }
  std::string name = name_of(*places.at(0));
  for (StoredStep& screen : whole_steps(writer, image, other_screens))
    steps.push_back(std::move(screen.step));
  return name;
}

// The owner may have been forgotten or replaced while its image was read.
void keep_reading(Writer& writer, const PendingImage& image, const std::string& owner,
                  const ImageOutcome& outcome) {
  const std::vector<StoredStep> owners = writer.steps(
      {.scope = image.scope, .ids = {{owner}}, .detail = StepQuery::Detail::kImageNames});
  if (owners.empty() || std::ranges::count(owners.front().image_names, image.name) == 0) return;
  std::vector<Step> steps;
  const std::string name =
      outcome.blotted ? replace_image(writer, image, *outcome.blotted, owners.front(), steps)
                      : image.name;
  steps.push_back({.scope = image.scope,
                   .id = screen_id(owner, name),
                   .episode = owners.front().step.episode,
                   .role = std::string(kScreenRole),
                   .text = outcome.screen.text,
                   .time = owners.front().step.time,
                   .meta = Reading{owner, name, outcome.screen.words}.to_meta()});
  std::vector<Prepared> prepared;
  for (const Step& step : steps)
    prepared.emplace_back(prepare(step, false)).stored = owners.front().stored;
  // An owner that was revived with its original image left the blotted one's reading forgotten.
  add_prepared(writer, prepared, {.replace = true, .revive = outcome.blotted.has_value()}, false);
}

// An image that can give nothing is noted, so that it is not tried at every call.
void keep(Storage& bank, const PendingImage& image, const ImageOutcome& outcome) {
  if (outcome.stays_pending) return;
  if (outcome.screen.text.empty()) {
    bank.write({{image.scope}},
               [&](Writer& writer) { writer.note_blank_image(image.scope, image.name); });
    return;
  }
  for (const std::string& owner : image.owners) {
    bank.write({{image.scope}},
               [&](Writer& writer) { keep_reading(writer, image, owner, outcome); });
  }
  if (outcome.blotted) bank.erase_soon();
}

}  // namespace

ReadImagesReport read_images(Store& store, const ReadImagesOptions& options) {
  if (options.threads < 0) throw Error(ErrorCode::kInvalidArgument, "the threads are negative");
  Storage& bank = Storage::of(store);
  const std::vector<PendingImage> pending =
      bank.read([&](Reader& reader) { return find_pending(reader, options); });
  ReadImagesReport report;
  if (pending.empty() && options.tesseract.languages.empty()) return report;
  const auto reader = options.reader ? options.reader : make_tesseract_reader(options.tesseract);

  // They are read in any order, but kept in the order of their steps.
  std::mutex mutex;
  std::map<std::size_t, ImageOutcome> waiting;
  std::size_t kept = 0;
  const auto read_one = [&](std::size_t index, const std::stop_token& stop) {
    const PendingImage& wanted = pending[index];
    const auto image =
        bank.ask([&](Reader& stored) { return stored.image(wanted.scope, wanted.name); });
    ImageOutcome outcome;
    if (image && !stop.stop_requested()) {
      const ScopePast past =
          bank.ask([&](Reader& stored) { return ScopePast(stored, wanted.scope); });
      outcome =
          read_image(*reader, *image, masks_images_of(bank, wanted.scope), past.redactions, stop);
    }
    if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the reading was stopped");
    const std::scoped_lock lock(mutex);
    if (outcome.failure.empty() && !outcome.stays_pending) {
      ++report.read;
    } else {
      report.failures.push_back(std::format("the image {} of step {}: {}", wanted.name,
                                            quote(wanted.owners.front()), outcome.failure));
    }
    if (outcome.stays_pending) report.still_pending.insert(wanted.name);
    waiting[index] = std::move(outcome);
    while (const auto next = waiting.extract(kept)) {
      keep(bank, pending[kept++], next.mapped());
      if (options.on_progress) options.on_progress(kept, pending.size());
    }
  };
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  for_each_in_parallel(pending.size(), options.threads > 0 ? options.threads : cores, options.stop,
                       read_one);
  return report;
}

}  // namespace ocrmem
