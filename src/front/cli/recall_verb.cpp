#include <format>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include "front/all_scopes.h"
#include "front/cli/private_files.h"
#include "front/cli/recall_flags.h"
#include "front/cli/verbs.h"
#include "front/viewer/viewer.h"
#include "ocrmem/json.h"
#include "ocrmem/memory_bank.h"

namespace ocrmem::cli {
namespace {

void write_pages(const Recall& recall, const std::filesystem::path& folder) {
  make_private_folder(folder);
  int number = 0;
  for (const Page& page : recall.pages)
    write_private_file(folder / std::format("page-{:03}.png", ++number), encode_png(page.draw()));
}

void write_images(std::span<const MarkedImage> images, const std::filesystem::path& folder) {
  make_private_folder(folder);
  for (const auto& [name, raster] : images)
    write_private_file(folder / (name + ".png"), encode_png(raster));
}

class RecallVerb {
 public:
  BankFlags bank;
  void describe(CLI::App& command) {
    auto* text = command.add_option("QUERY", query_.text,
                                    "What to look for, or - to read it from standard input");
    auto* file = command
                     .add_option("--queries", queries_file_,
                                 "A JSON query a line, overriding the flags; - for standard input")
                     ->type_name("FILE")
                     ->excludes(text);
    add_bank_flags(command, bank);
    command
        .add_option("--save-pages", pages_folder_, "Write the pages that were read here, as PNGs")
        ->type_name("FOLDER")
        ->excludes(file);
    command
        .add_option("--save-images", images_folder_,
                    "Write the images that hits were read from here, with red boxes on the hits")
        ->type_name("FOLDER")
        ->excludes(file);
    flags_.describe_asking(command);
    flags_.describe(command);
    add_all_projects_flag(command, all_projects_)
        ->excludes(file)
        ->excludes("--scope")
        ->excludes("--window")
        ->excludes("--save-pages")
        ->excludes("--save-images");
    command.parse_complete_callback([this, text, file] {
      if (text->empty() && file->empty() && !query_.window)
        throw CLI::RequiredError("QUERY, --queries or --window");
    });
  }

  void run() {
    query_.options.keep_pages = !pages_folder_.empty();
    if (queries_file_.empty()) {
      only_peeks_ = query_.options.peek;
      query_.text = text_or_stdin(query_.text, kMaxQueryBytes);
      return all_projects_ ? answer_in_all_projects() : answer(query_);
    }
    if (queries_file_ == "-") {
      only_peeks_ = query_.options.peek;
      return read_queries(std::cin, "standard input", query_,
                          [&](const Query& query) { answer_line(query); });
    }
    std::ifstream file(queries_file_, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category(), queries_file_);
    std::vector<Query> queries;
    read_queries(file, queries_file_, query_,
                 [&](Query query) { queries.push_back(std::move(query)); });
    only_peeks_ = std::ranges::all_of(queries, [](const Query& each) { return each.options.peek; });
    for (const Query& query : queries) answer_line(query);
  }

 private:
  void answer_line(const Query& query) try {
    for (const std::string& field : query.unknown_fields) {
      if (warned_.insert(field).second)
        std::cerr << "ocrmem: " << query.origin << ": the field " << field
                  << " is unknown, and is ignored\n";
    }
    answer(query);
    std::cout.flush();
  } catch (const Error& error) {
    throw Error(error.code(), query.origin + ": " + error.what());
  }

  const MemoryBank& bank_for(const std::string& locator) {
    if (const auto open = banks_.find(locator); open != banks_.end()) return open->second;
    BankOptions options =
        queries_file_.empty() ? flags_.bank_options() : flags_.bank_options(locator);
    options.store = {.create = false, .read_only = only_peeks_};
    return banks_.emplace(locator, MemoryBank::open(bank.path, options)).first->second;
  }

  void answer_in_all_projects() {
    for (const auto& [scope, recall] : recall_in_all_scopes(bank_for(query_.locator), query_)) {
      if (bank.json) {
        std::cout << with_scope(to_json(recall), scope) << '\n';
      } else {
        std::cout << std::format("In {}:\n{}", scope, recall.text);
      }
    }
  }

  void answer(const Query& query) {
    const Recall recall = ocrmem::answer(bank_for(query.locator), query);
    if (!pages_folder_.empty()) write_pages(recall, pages_folder_);
    if (!images_folder_.empty()) {
      write_images(bank_for(query.locator).mark_images(query.options.scope, recall.hits),
                   images_folder_);
    }
    for (const std::string& id : recall.damaged)
      std::cerr << std::format("ocrmem: step {} is damaged, and its changed text was left out\n",
                               id);
    if (bank.json) {
      std::cout << to_json(recall) << '\n' << std::flush;
      return;
    }
    std::cout << recall.text;
    for (const Hit& hit : recall.omitted) {
      std::cerr << std::format("ocrmem: over budget: step {}, bytes {} to {}\n", hit.step,
                               hit.begin, hit.end);
    }
  }

  RecallFlags flags_;
  Query& query_ = flags_.query();
  std::string queries_file_;
  std::string pages_folder_;
  std::string images_folder_;
  bool only_peeks_ = false;
  bool all_projects_ = false;
  std::set<std::string> warned_;
  std::map<std::string, MemoryBank> banks_;
};

struct OutlineVerb {
  BankFlags bank;
  std::string episode;
  OutlineOptions options;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    command.add_option("--episode,EPISODE", episode, "The episode")->required();
    command.add_option("--budget", options.budget_tokens, "Tokens for the whole block")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
  }

  void run() const {
    const MemoryBank memory = MemoryBank::open(bank.path, {.store = {.create = false}});
    const Selection outline =
        memory.outline(memory.store().episode_named(options.scope, episode), options);
    std::cout << (bank.json ? to_json(outline) + '\n' : outline.text);
  }
};

struct ViewVerb {
  BankFlags bank;
  std::string out;
  RecallFlags flags;
  Query& query = flags.query();

  void describe(CLI::App& command) {
    command.add_option("QUERY", query.text, "What to look for");
    command.add_option("--out,-o", out, "The HTML file; by default standard output")
        ->type_name("PATH");
    add_bank_flags(command, bank);
    flags.describe_asking(command);
    flags.describe(command);
  }

  void run() {
    query.options.peek = query.options.keep_pages = true;
    BankOptions options = flags.bank_options();
    options.store.read_only = true;
    const MemoryBank memory = MemoryBank::open(bank.path, options);
    const Recall recall = answer(memory, query);
    const std::string html =
        viewer::explain(query, recall, memory.mark_images(query.options.scope, recall.hits));
    if (out.empty()) {
      std::cout << html;
    } else if (std::error_code ignored; std::filesystem::equivalent(out, bank.path, ignored)) {
      throw Error(ErrorCode::kIo, out + ": it is the bank, and cannot be written");
    } else {
      write_private_file(out, html);
    }
  }
};

}  // namespace

void add_recall_verb(CLI::App& app) {
  add_verb<RecallVerb>(app, "recall",
                       "Print the stored text that matters to a query, within a token budget");
  add_verb<ViewVerb>(app, "view", "Show why a recall chose what it did, as one HTML file");
  add_verb<OutlineVerb>(app, "outline",
                        "Print an episode's requests, calls, last reply and outcome");
}

}  // namespace ocrmem::cli
