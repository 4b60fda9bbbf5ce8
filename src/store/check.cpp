#include <algorithm>
#include <format>

#include "base/digest.h"
#include "base/utf8.h"
#include "store/shapes.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxFaults = 100;

// The same however the shapes are divided among packs.
void add_shapes(std::string_view pack, Digest& digest) {
  for (ShapeUnpacker shapes(pack); shapes.next();) {
    const StepShape& step = shapes.step();
    const StepKind& kind = shapes.kinds()[step.kind];
    digest.add(step.key).add(step.episode).add(kind.role).add(kind.tool).add(kind.is_error ? 1 : 0);
    digest.add(kind.has_time ? step.time : 0).add(kind.has_call_id ? step.call : 0);
    for (const auto& [number, offset, size, lines, terms] : step.segments)
      digest.add(number).add(offset).add(size).add(lines).add(terms);
  }
}

bool has_segments(const StepShape& shape, const Step& step) {
  return std::ranges::equal(shape.segments, derive(step, step.time),
                            [](const SegmentShape& stored, const DerivedSegment& expected) {
                              return stored.offset == expected.range.begin &&
                                     stored.size == expected.range.end - expected.range.begin &&
                                     stored.lines == expected.lines &&
                                     stored.terms == expected.term_count;
                            });
}

class Checker {
 public:
  explicit Checker(Reader& reader) : reader_(reader) {}

  std::vector<std::string> run() && {
    attempt([&] { faults_ = reader_.faults(); });
    std::vector<std::string> scopes;
    attempt([&] { scopes = reader_.scopes(); });
    for (const std::string& scope : scopes) attempt([&] { check_scope(scope); });
    faults_.resize(std::min(faults_.size(), kMaxFaults));
    return std::move(faults_);
  }

 private:
  void note(const std::string& fault) {
    if (faults_.size() < kMaxFaults) faults_.push_back(fault);
  }

  void attempt(const std::function<void()>& check) try { check(); } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    note(error.what());
  }

  void check_scope(const std::string& scope) {
    Digest of_rows;
    read_whole(reader_, {.scope = scope, .with_expired = true},
               [&](const std::vector<StoredStep>& steps) {
                 const std::string pack = reader_.shapes(steps.front().key - 1, steps.back().key);
                 add_shapes(pack, of_rows);
                 check_steps(steps, ShapeUnpacker(pack));
               });
    Digest of_packs;
    for (const std::string& pack : reader_.survey({.scope = scope}).shapes)
      add_shapes(pack, of_packs);
    if (of_packs != of_rows)
      note(std::format("scope {}: its index is wrong, which a rebuild mends", quote(scope)));
  }

  void check_steps(std::span<const StoredStep> steps, ShapeUnpacker shapes) {
    std::vector<SegmentAddress> addresses;
    std::map<std::int64_t, std::string_view> ids;
    for (const StoredStep& stored : steps) {
      shapes.next();
      if (const auto damage = damage_of(stored)) {
        note(*damage);
      } else if (!has_segments(shapes.step(), stored.step)) {
        note_wrong_segments(stored.step.id);
      } else {
        ids[stored.key] = stored.step.id;
        for (const SegmentShape& segment : shapes.step().segments)
          addresses.push_back({stored.key, segment.number, segment.offset, segment.size});
      }
    }
    auto address = addresses.begin();
    for (const auto& text : reader_.excerpts(addresses, {}).texts) {
      if (!text || !text->is_sound) {
        if (const auto step = ids.extract(address->step_key)) note_wrong_segments(step.mapped());
      }
      ++address;
    }
  }

  void note_wrong_segments(std::string_view id) {
    note(std::format("step {}: its segments are wrong, which a rebuild mends", quote(id)));
  }

  Reader& reader_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> Store::check() const {
  return storage_->read([](Reader& reader) { return Checker(reader).run(); });
}

}  // namespace ocrmem
