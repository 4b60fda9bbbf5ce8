// What the Python package needs of the library. Options and results cross as JSON.
#include <nanobind/nanobind.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <future>

#include "ocrmem/context.h"
#include "ocrmem/error.h"
#include "ocrmem/json.h"
#include "ocrmem/logs.h"
#include "wire/option_table.h"

namespace ocrmem {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Name = const std::string&;
using Maybe = const std::optional<std::string>&;
using Corners = std::tuple<int, int, int, int>;

nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
Corners corners_of(const Rect& rect) { return {rect.x, rect.y, rect.width, rect.height}; }

// The Python bank owns the function, so that the garbage collector sees every reference.
class PythonLocator final : public Locator {
 public:
  PythonLocator(std::string name, nb::handle locate) : name_(std::move(name)), locate_(locate) {}
  std::string name() const override { return name_; }

  Location locate(const LocateRequest& request) const override {
    const nb::gil_scoped_acquire gil;
    const nb::object answer =
        locate_(bytes_of(request.query), std::vector(request.pages.begin(), request.pages.end()));
    Location location;
    if (!nb::try_cast(answer, location.probabilities))
      throw std::invalid_argument("it must return a list of probabilities for each page");
    return location;
  }

 private:
  std::string name_;
  nb::handle locate_;
};

// As PythonLocator, it does not own the function.
class PythonReader final : public ImageReader {
 public:
  explicit PythonReader(nb::handle read) : read_(read) {}

  std::vector<ImageWord> read(const Image& image, const std::stop_token& /*stop*/) const override {
    const nb::gil_scoped_acquire gil;
    std::vector<std::pair<std::string, Corners>> given;
    try {
      if (!nb::try_cast(read_(image.media_type, bytes_of(image.bytes)), given))
        throw std::invalid_argument("the reader must give each word with four whole numbers");
    } catch (const nb::python_error& error) {
      throw std::runtime_error(nb::repr(error.value()).c_str());
    }
    std::vector<ImageWord> words;
    for (const auto& [text, corners] : given)
      words.push_back({text, std::make_from_tuple<Rect>(corners)});
    return words;
  }

 private:
  nb::handle read_;
};

// It works on another thread, so that this one can notice Ctrl-C.
std::pair<std::size_t, std::vector<std::string>> read_images_of(const MemoryBank& bank, Maybe scope,
                                                                nb::handle read, Name languages,
                                                                bool again) {
  const std::stop_source interrupt;
  const ReadImagesOptions options{
      .scope = scope,
      .reader = read.is_none() ? nullptr : std::make_shared<PythonReader>(read),
      .tesseract = {.languages = languages},
      .again = again,
      .stop = interrupt.get_token()};
  auto work = std::async(std::launch::async, [&] { return read_images(bank.store(), options); });
  for (auto status = std::future_status::timeout; status != std::future_status::ready;) {
    const bool is_interrupted = PyErr_CheckSignals() != 0;
    {
      const nb::gil_scoped_release unlocked;
      if (is_interrupted) {
        interrupt.request_stop();
        work.wait();
      }
      status = work.wait_for(std::chrono::milliseconds(50));
    }
    if (is_interrupted) throw nb::python_error();
  }
  const ReadImagesReport report = work.get();
  return {report.read, report.failures};
}

nb::bytes marked_png(const nb::bytes& file,
                     const std::vector<std::pair<int, std::vector<Corners>>>& given) {
  std::vector<Mark> marks;
  for (const auto& [number, rects] : given) {
    marks.push_back({number});
    for (const Corners& rect : rects)
      marks.back().rects.push_back(std::make_from_tuple<Rect>(rect));
  }
  const Image image{.bytes = std::string(view_of(file))};
  return bytes_of([&] {
    const nb::gil_scoped_release unlocked;
    return encode_png(draw_marks(image, marks));
  }());
}

MemoryBank open(const std::filesystem::path& path, std::string_view json,
                const std::string& locator_name, nb::handle locate) {
  const bool own_locator = !locate.is_none();
  const nb::gil_scoped_release unlocked;
  BankOptions options = bank_options_from_json(json);
  if (own_locator) {
    options.text_locator = nullptr;
    options.locator = std::make_shared<PythonLocator>(locator_name, locate);
  }
  return MemoryBank::open(path, options);
}

// Each is its text, and its other fields as JSON.
using GivenSteps = std::vector<std::pair<nb::bytes, std::string_view>>;

std::vector<Step> steps_of(const GivenSteps& given) {
  std::vector<Step> steps;
  for (const auto& [text, fields] : given) steps.push_back(step_from_json(fields, view_of(text)));
  return steps;
}

std::vector<std::string> add_all(const MemoryBank& bank, const GivenSteps& given, bool replace) {
  const nb::gil_scoped_release unlocked;

  std::vector<std::string> ids;
  for (Added& added : bank.store().add_all(steps_of(given), {.replace = replace}))
    ids.push_back(std::move(added.id));
  return ids;
}

template <typename Record>
std::vector<std::string> lines_of(const std::vector<Record>& records) {
  std::vector<std::string> lines;
  for (const Record& record : records) lines.push_back(to_json(record));
  return lines;
}

std::optional<Time> time_of(const std::optional<std::string>& text) {
  return text ? std::optional(parse_time_or_age(*text)) : std::nullopt;
}

std::vector<std::string_view> recall_option_names() {
  std::vector<std::string_view> names;
  Query unused;
  for (const auto& option : recall_options(unused)) names.push_back(option.name);
  return names;
}

void bind_page(nb::module_& module) {
  nb::class_<Page>(module, "Page")
      .def_ro("key", &Page::key)
      .def_ro("resolution", &Page::resolution)
      .def_prop_ro("boxes",
                   [](const Page& page) {
                     std::vector<Corners> frames;
                     for (const Box& box : page.boxes) frames.push_back(corners_of(box.frame));
                     return frames;
                   })
      .def("png", [](const Page& page) { return bytes_of(encode_png(page.draw())); })
      .def("rgb", [](const Page& page) {
        const Raster raster = page.draw();
        return nb::bytes(raster.rgb.data(), raster.rgb.size());
      });
}

void bind_history(nb::class_<MemoryBank>& bank_class) {
  bank_class.def("add_all", add_all)
      .def(
          "recall",
          [](const MemoryBank& bank, std::string_view query) {
            return to_json(answer(bank, query_from_json(query)));
          },
          WithoutGil())
      .def(
          "outline",
          [](const MemoryBank& bank, Name scope, Name episode, int budget) {
            return to_json(bank.outline(episode, {scope, budget}));
          },
          WithoutGil())
      .def(
          "around",
          [](const MemoryBank& bank, Name scope, Name id, int before, int after) {
            return lines_of(bank.store().around(scope, id, before, after));
          },
          WithoutGil())
      .def(
          "steps",
          [](const MemoryBank& bank, Name scope, Maybe episode, Maybe after, std::size_t limit,
             Maybe role, Maybe tool, Maybe since, Maybe until, std::optional<bool> failed,
             const std::vector<std::string>& where) {
            Filter filter{
                .episode = episode,
                .since = time_of(since),
                .until = until ? std::optional(parse_end_of_period(*until)) : std::nullopt,
                .failed = failed,
                .where = where};
            if (role) filter.roles = {*role};
            if (tool) filter.tools = {*tool};
            return lines_of(bank.store().list({scope, filter, after, limit}));
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(),
          nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(),
          WithoutGil())
      .def(
          "episodes",
          [](const MemoryBank& bank, std::string_view options) {
            return lines_of(bank.store().summarise_episodes(episode_options_from_json(options)));
          },
          WithoutGil())
      .def("image",
           [](const MemoryBank& bank, Name scope, Name name) {
             const auto image = [&] {
               const nb::gil_scoped_release unlocked;
               return bank.store().image(scope, name);
             }();
             if (!image)
               throw Error(ErrorCode::kNotFound, "scope " + scope + " has no image " + name);
             return std::pair(image->media_type, bytes_of(image->bytes));
           })
      .def(
          "end_episode",
          [](const MemoryBank& bank, Name scope, Name episode, Name outcome) {
            bank.store().end_episode(scope, episode, outcome);
          },
          WithoutGil())
      .def(
          "forget",
          [](const MemoryBank& bank, Name scope, Maybe episode,
             const std::optional<std::vector<std::string>>& ids, Maybe older_than, bool defer,
             bool all) {
            return bank.store().forget({scope, episode, ids, time_of(older_than), defer, all});
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
          WithoutGil())
      .def(
          "import_log",
          [](const MemoryBank& bank, const std::filesystem::path& path, Maybe scope, Name format,
             bool mask_secrets) {
            Import import({.scope = scope, .format = format, .mask_secrets = mask_secrets});
            import.read(path);
            const ImportReport report = import.commit(bank.store());
            return std::tuple(report.added, report.repeated, report.warnings, report.skipped,
                              report.forgotten, report.masked, report.project_scopes,
                              report.has_images);
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), WithoutGil());
}

void bind_upkeep(nb::module_& module, nb::class_<MemoryBank>& bank_class) {
  nb::class_<ScopeStats>(module, "ScopeStats")
      .def_ro("name", &ScopeStats::name)
      .def_ro("episodes", &ScopeStats::episodes)
      .def_ro("steps", &ScopeStats::steps)
      .def_ro("segments", &ScopeStats::segments)
      .def_ro("images", &ScopeStats::images)
      .def_ro("text_bytes", &ScopeStats::text_bytes)
      .def_ro("retention", &ScopeStats::retention)
      .def_ro("blank_images", &ScopeStats::blank_images);
  bank_class
      .def(
          "stats",
          [](const MemoryBank& bank) {
            const Stats stats = bank.store().stats();
            return std::tuple(stats.format_version, stats.file_bytes, stats.scopes, stats.waiting);
          },
          WithoutGil())
      .def(
          "set_retention",
          [](const MemoryBank& bank, Name scope, std::optional<std::chrono::seconds> period) {
            bank.store().set_retention(scope, period);
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def(
          "compact",
          [](const MemoryBank& bank) {
            const auto [expired, erased] = bank.store().compact();
            return std::pair(expired, erased);
          },
          WithoutGil())
      .def(
          "check", [](const MemoryBank& bank) { return bank.store().check(); }, WithoutGil())
      .def(
          "backup",
          [](const MemoryBank& bank, const std::filesystem::path& to) { bank.store().backup(to); },
          WithoutGil());
}

void bind_context(nb::module_& module) {
  nb::class_<RecallReport>(module, "RecallReport")
      .def_ro("scope", &RecallReport::scope)
      .def_ro("asker", &RecallReport::asker)
      .def_prop_ro("seconds", [](const RecallReport& report) { return report.time.count(); })
      .def_ro("tokens", &RecallReport::tokens)
      .def_ro("hits", &RecallReport::hits)
      .def_ro("pages_read", &RecallReport::pages_read)
      .def_ro("confidence", &RecallReport::confidence);
  nb::class_<Prompt>(module, "Prompt")
      .def_ro("json", &Prompt::json)
      .def_prop_ro("sources",
                   [](const Prompt& prompt) {
                     std::vector<std::pair<int, bool>> sources;
                     for (const auto& [index, is_changed] : prompt.sources)
                       sources.emplace_back(index, is_changed);
                     return sources;
                   })
      .def_ro("tokens", &Prompt::tokens)
      .def_ro("saved_tokens", &Prompt::saved_tokens)
      .def_ro("fold_saved_tokens", &Prompt::fold_saved_tokens)
      .def_ro("recall", &Prompt::recall);
  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* self, const MemoryBank& bank, std::string_view options) {
             new (self) Context(bank, context_options_from_json(options));
           })
      .def(
          "prepare",
          [](const Context& context, std::string_view request, std::string_view conversation,
             bool peek) {
            return context.prepare(request, conversation_from_json(conversation),
                                   peek ? Preparation::kPeek : Preparation::kStoreNow);
          },
          WithoutGil())
      .def("record", &Context::record, WithoutGil())
      .def("call_tool",
           [](const Context& context, const Prompt& prompt, Name name, Name arguments) {
             return bytes_of([&] {
               const nb::gil_scoped_release unlocked;
               return context.call_tool(prompt, name, arguments);
             }());
           });
  module.def("tools",
             [](std::string_view dialect) { return Context::tools(dialect_named(dialect)); });
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  const nb::object raised =
      nb::module_::import_("ocrmem.errors")
          .attr("_from_code")(static_cast<int>(error.code()), bytes_of(error.what()));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

}  // namespace
}  // namespace ocrmem

NB_MODULE(_core, module) {
  nanobind::register_exception_translator(ocrmem::translate);
  module.def("recall_option_names", ocrmem::recall_option_names);
  ocrmem::bind_page(module);
  module.def("open", ocrmem::open, nanobind::arg(), nanobind::arg(), nanobind::arg(),
             nanobind::arg().none());
  nanobind::class_<ocrmem::MemoryBank> bank_class(module, "Bank");
  ocrmem::bind_history(bank_class);
  bank_class.def("read_images", ocrmem::read_images_of, nanobind::arg().none(),
                 nanobind::arg().none(), nanobind::arg(), nanobind::arg());
  module.def("marked_png", ocrmem::marked_png);
  ocrmem::bind_upkeep(module, bank_class);
  ocrmem::bind_context(module);
}
