// What the Python package needs of the library. Options and results cross as JSON.
#include <nanobind/nanobind.h>

#include <nanobind/stl/filesystem.h>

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

#include "wire/operations.h"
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
std::pair<std::size_t, std::vector<std::string>> read_images_of(const Operations& bank, Maybe scope,
                                                                nb::handle read, Name languages,
                                                                bool again) {
  const std::stop_source interrupt;
  const ReadImagesOptions options{
      .scope = scope,
      .reader = read.is_none() ? nullptr : std::make_shared<PythonReader>(read),
      .tesseract = {.languages = languages},
      .again = again,
      .stop = interrupt.get_token()};
  auto work =
      std::async(std::launch::async, [&] { return read_images(bank.bank().store(), options); });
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

Operations open(const std::filesystem::path& path, std::string_view json,
                const std::string& locator_name, nb::handle locate) {
  const bool own_locator = !locate.is_none();
  const nb::gil_scoped_release unlocked;
  BankOptions options = bank_options_from_json(json);
  if (own_locator) {
    options.text_locator = nullptr;
    options.locator = std::make_shared<PythonLocator>(locator_name, locate);
  }
  return Operations(MemoryBank::open(path, options));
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
           [](Context* self, const Operations& bank, std::string_view options) {
             new (self) Context(bank.bank(), context_options_from_json(options));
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
  nanobind::class_<ocrmem::Operations> bank_class(module, "Bank");
  bank_class.def(
      "call",
      [](const ocrmem::Operations& bank, std::string_view name, std::string_view arguments) {
        return bank.call(name, arguments);
      },
      ocrmem::WithoutGil());
  bank_class.def("read_images", ocrmem::read_images_of, nanobind::arg().none(),
                 nanobind::arg().none(), nanobind::arg(), nanobind::arg());
  module.def("marked_png", ocrmem::marked_png);

  ocrmem::bind_context(module);
}
