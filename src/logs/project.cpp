#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <format>
#include <fstream>
#include <random>
#include <string>

#include "base/digest.h"
#include "base/environment.h"
#include "base/pattern.h"
#include "ocrmem/projects.h"
#include "store/copy.h"
#include "store/facts.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

// Without a last slash. A folder of another machine or user stays as it is written.
fs::path resolved(const fs::path& folder) {
  std::error_code unreadable;
  const fs::path inside = fs::absolute(folder / "-");
  const fs::path canonical = fs::weakly_canonical(inside, unreadable);
  return (unreadable ? inside.lexically_normal() : canonical).parent_path();
}

constexpr const char* kIdFile = ".git/ocrmem-id";

// Empty if the folder is no repository, or may not be written. Of two that race, the first wins.
std::string repository_id(const fs::path& project) {
  const fs::path file = project / kIdFile;
  if (std::string id = first_line(file); !id.empty()) return id;
  std::random_device random;
  const std::string id = Digest().add(random()).add(random()).add(random()).add(random()).hex();
  const fs::path partial = file.native() + id;
  std::error_code ignored;
  if (std::ofstream(partial) << id << '\n' << std::flush)
    fs::create_hard_link(partial, file, ignored);
  fs::remove(partial, ignored);
  return first_line(file);
}

// A hash of the owner and name of its first remote, which its clones share. Empty if it has none.
std::string origin_of(const fs::path& project) {
  static const Pattern kName(R"(^\s*url\s*=.*?\K[^/:\s]+/[^/\s]+?(?=(?:\.git)?/?\s*$))");
  std::ifstream config(project / ".git/config");
  bool in_remote = false;
  for (std::string line; std::getline(config, line);) {
    if (line.starts_with('[')) in_remote = line.starts_with("[remote ");
    if (const std::string_view name = in_remote ? kName.find(line) : ""; !name.empty())
      return Digest().add(absl::AsciiStrToLower(name)).hex();
  }
  return {};
}

// Its facts name a scope's repositories by their ids, and give their origins.
class Follower {
 public:
  Follower(Writer& writer, const fs::path& project, Fact own)
      : writer_(writer), project_(project), own_(std::move(own)) {}

  std::optional<std::string> run() {
    const std::vector<Fact> here = repositories(own_.owner);
    if (!here.empty() && std::ranges::none_of(here, [&](const Fact& each) { return is_kin(each); }))
      move(project_, std::format("{} (before {})", project_.string(), own_.name.substr(0, 8)));
    std::optional<std::string> former = former_scope();
    if (former && is_still_there(*former)) {
      fs::remove(project_ / kIdFile);
      own_.name = repository_id(project_);
      former.reset();
    }
    if (former) move(*former, project_);
    writer_.put_facts({&own_, 1});
    return former;
  }

 private:
  std::vector<Fact> repositories(std::int64_t owner) const {
    std::vector<Fact> facts = writer_.facts(owner);
    std::erase_if(facts, [](const Fact& each) { return each.kind != fact::kRepository; });
    return facts;
  }

  bool is_kin(const Fact& other) const {
    return other.name == own_.name || (!own_.value.empty() && other.value == own_.value);
  }

  std::optional<std::string> former_scope() const {
    for (const std::string& scope : writer_.scopes()) {
      if (scope != project_ &&
          std::ranges::count(repositories(owner_of(scope)), own_.name, &Fact::name) > 0)
        return scope;
    }
    return std::nullopt;
  }

  // So this is a copy, or a clone has taken its place.
  bool is_still_there(const fs::path& folder) const {
    std::error_code absent;
    return !fs::equivalent(folder, project_, absent) &&
           is_kin({.name = first_line(folder / kIdFile), .value = origin_of(folder)});
  }

  void move(const std::string& scope, const std::string& to) {
    std::vector<Fact> facts = repositories(owner_of(scope));
    writer_.drop_facts(owner_of(scope), fact::kRepository);
    if (writer_.scope(scope).number == 0) return;
    move_scope(writer_, scope, to);
    for (Fact& each : facts) each.owner = owner_of(to);
    writer_.put_facts(facts);
  }

  Writer& writer_;
  const fs::path& project_;
  Fact own_;
};

}  // namespace

std::optional<std::string> follow_project(Store& store, const fs::path& project) {
  const Fact own{owner_of(project.native()), std::string(fact::kRepository), repository_id(project),
                 origin_of(project)};
  Storage& bank = Storage::of(store);
  if (own.name.empty() ||
      std::ranges::any_of(
          bank.ask([&](Reader& reader) { return reader.facts(own.owner); }),
          [&](const Fact& each) { return each.name == own.name && each.value == own.value; }))
    return std::nullopt;
  std::optional<std::string> former;
  bank.write_at_length({{project.native()}},
                       [&](Writer& writer) { former = Follower(writer, project, own).run(); });
  if (former) bank.erase_soon();
  return former;
}

// Running git would take longer than the rest of a hook.
fs::path working_tree_of(const fs::path& folder) {
  fs::path start = resolved(folder);
  const fs::path home = resolved(variable("HOME", "/"));
  std::error_code absent;
  for (fs::path tree = start; tree.has_relative_path() && tree != home; tree = tree.parent_path()) {
    if (fs::exists(tree / ".git", absent)) return tree;
  }
  return start;
}

fs::path project_of(const fs::path& folder) {
  fs::path tree = working_tree_of(folder);
  std::error_code absent;
  if (!fs::is_regular_file(tree / ".git", absent)) return tree;
  // A linked worktree names its own folder in the repository, which names the shared one.
  const fs::path own = tree / absl::StripPrefix(first_line(tree / ".git"), "gitdir: ");
  if (!fs::exists(own / "commondir", absent)) return tree;
  const fs::path shared = resolved(own / first_line(own / "commondir"));
  return shared.filename() == ".git" ? shared.parent_path() : shared;
}

}  // namespace ocrmem
