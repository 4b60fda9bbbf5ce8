#include "agent/survey.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "base/utf8.h"
#include "recall/spans/brief_call.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::size_t kPassageBytes = 280;  // A passage ends with the line that reaches this.
constexpr std::size_t kLineBytes = 320;
constexpr std::size_t kMentionBytes = 140;
constexpr int kMentionsOfName = 4;
constexpr std::size_t kQuotableBytes = 24;
constexpr std::size_t kBytesOfStep = 128 << 10;
constexpr std::size_t kBytesOfHistory = 1 << 20;  // What is older keeps only its headings.
constexpr std::size_t kBytesOfEdit = 300;
constexpr std::size_t kRecentBytes = 12'000;
constexpr std::size_t kNever = 4 * kBytesOfHistory;

float scaled_age(std::size_t bytes) { return std::log1p(static_cast<float>(bytes) / 2000) / 4; }

// Takes the first line off the text. A call's lines end in an escape, and a long line at a pause.
std::string_view take_line(std::string_view& text, std::size_t most = kLineBytes) {
  std::size_t end = 0;
  std::size_t pause = 0;
  bool is_whole = false;
  while (end < text.size() && end < (pause > 0 ? most : kLineBytes) && !is_whole) {
    const char byte = text[end++];
    is_whole = byte == '\n' || (byte == '\\' && end < text.size() && text[end++] == 'n');
    if (byte == ' ' || byte == ',') pause = end;
  }
  if (!is_whole && end < text.size())
    end = pause > 0 ? pause : std::max<std::size_t>(character_start(text, end), 1);
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  return line;
}

struct LineShape {
  std::uint64_t hash = 0;
  std::size_t bytes = 0;  // These count neither its number, nor spaces and escapes.
  std::size_t letters = 0;
  std::size_t indentation = 0;
};

LineShape shape_of(std::string_view line) {
  LineShape shape;
  line = absl::StripLeadingAsciiWhitespace(line);
  if (const std::size_t digits = line.find_first_not_of("0123456789"); digits > 0 && digits < 7) {
    for (const std::string_view mark : {"→", "\t", ":", "|", "-"}) {
      if (!line.substr(digits).starts_with(mark)) continue;
      line.remove_prefix(digits + mark.size());
      break;
    }
  }
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_escaped_space =
        line[i] == '\\' && line.substr(i + 1, 1).find_first_of("nrt") == 0;
    if (is_escaped_space) ++i;
    if (is_escaped_space || absl::ascii_isspace(line[i])) {
      shape.indentation += shape.bytes > 0 ? 0 : line[i] == ' ' ? 1 : 4;
    } else if (line[i] != '\\') {
      shape.hash = shape.hash * 0x100000001B3U + static_cast<unsigned char>(line[i]);
      shape.letters += absl::ascii_isalpha(line[i]) ? 1 : 0;
      ++shape.bytes;
    }
  }
  return shape;
}

// The first four letters of each word, and of each part of a compound name.
void for_each_word(std::string_view text, const auto& use) {
  std::uint32_t word = 0;
  int letters = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char byte = i < text.size() ? text[i] : ' ';
    if (!absl::ascii_isalpha(byte) ||
        (i > 0 && absl::ascii_isupper(byte) && absl::ascii_islower(text[i - 1]))) {
      if (letters >= 4) use(word);
      letters = 0;
    }
    if (absl::ascii_isalpha(byte) && letters++ < 4) word = word << 8 | absl::ascii_tolower(byte);
  }
}

using Words = absl::flat_hash_set<std::uint32_t>;

float share_among(std::string_view text, const Words& words) {
  int all = 0;
  int held = 0;
  for_each_word(text, [&](std::uint32_t word) {
    ++all;
    held += words.contains(word) ? 1 : 0;
  });
  return share_of(held, all);
}

// The first file that the call names.
std::string_view subject_of(const Step* call) {
  if (call == nullptr) return {};
  for (const Identifier& name : find_identifiers(std::string_view(call->text).substr(0, 400))) {
    if (name.kind == Identifier::Kind::kFile) return name.text;
  }
  return {};
}

// What is known of a name. Ages are bytes before the history's end.
struct Uses {
  Identifier name;
  std::size_t age;
  std::string_view subject;  // Of the newest step that has it.
  std::size_t first_age = 0, call_age = kNever, spoken_age = kNever, smallest_step = SIZE_MAX;
  std::size_t last_step = SIZE_MAX;
  int steps = 0, calls = 0, speeches = 0, mentions = 0;
  bool by_user = false, by_task = false, in_heading = false, is_edited = false;
};

struct Subject {
  std::size_t age = kNever, edit_age = kNever;
  int calls = 0, edits = 0;
  std::size_t last_large_result = SIZE_MAX;
};

// Goes from the newest step to the oldest, so that of a line's copies it offers the newest.
class Surveyor {
 public:
  Surveyor(std::span<const Said> said, std::size_t first, std::size_t cut)
      : said_(said), first_(first), cut_(cut) {}

  Inventory run() && {
    for (std::size_t step = said_.size(); step-- > 0;) {
      if (age_ < kBytesOfHistory || step < first_) read_step(step);
    }
    for (const Uses& uses : uses_) result_.name_rows.push_back(describe_name(uses));
    for (std::size_t i = 0; i < result_.passages.size(); ++i) finish_passage(i);
    return std::move(result_);
  }

 private:
  void read_step(std::size_t index) {
    const Step& step = *said_[index].step;
    const std::string_view text =
        std::string_view(step.text).substr(0, character_start(step.text, kBytesOfStep));
    const std::string_view subject = subject_of(is_call(step) ? &step : said_[index].call);
    note_subject(index, subjects_[subject]);
    if (age_ < kRecentBytes && step.role != "tool")
      for_each_word(text, [&](auto word) { (is_call(step) ? called_ : spoken_).insert(word); });
    const std::vector<Identifier> found = find_identifiers(text);
    std::vector<std::uint32_t> names;
    for (const Identifier& name : found) names.push_back(note_name(name, index, subject));

    std::size_t next_name = 0;
    for (std::string_view rest = text; !rest.empty();) {
      Stretch passage{{static_cast<std::uint32_t>(index),
                       static_cast<std::uint32_t>(text.size() - rest.size())}};
      PassageFeatures row = take_lines(rest, passage);
      passage.piece.end = text.size() - rest.size();
      for (; next_name < found.size() && found[next_name].text.data() < rest.data(); ++next_name) {
        if (std::ranges::count(passage.names, names[next_name]) == 0)
          passage.names.push_back(names[next_name]);
      }
      if (index < first_ || index >= cut_ || (row.fresh_share == 0 && !is_speech(step))) continue;
      row.age = scaled_age(age_);
      result_.passages.push_back(std::move(passage));
      result_.passage_rows.push_back(row);
      passage_subjects_.push_back(subject);
    }
    if (index >= first_ && index < cut_) add_mentions(index, found, names);
    age_ += text.size();
  }

  void add_mentions(std::size_t index, std::span<const Identifier> found,
                    std::span<const std::uint32_t> names) {
    const std::string_view text = said_[index].step->text;
    std::size_t next = 0;
    for (std::string_view rest = text; next < found.size() && !rest.empty();) {
      const std::string_view line = take_line(rest, kMentionBytes);
      const auto begin = static_cast<std::uint32_t>(line.data() - text.data());
      Stretch mention{{static_cast<std::uint32_t>(index), begin,
                       begin + static_cast<std::uint32_t>(line.size())}};
      bool is_wanted = false;
      for (; next < found.size() && found[next].text.data() < rest.data(); ++next) {
        if (found[next].text.end() > line.end() ||
            std::ranges::count(mention.names, names[next]) > 0)
          continue;
        mention.names.push_back(names[next]);
        is_wanted |= !result_.names[names[next]].is_shown &&
                     ++uses_[names[next]].mentions <= kMentionsOfName;
      }
      if (is_wanted) result_.mentions.push_back(std::move(mention));
    }
  }

  PassageFeatures take_lines(std::string_view& rest, Stretch& passage) {
    const std::size_t before = rest.size();
    LineShape sum;
    std::size_t fresh = 0;
    int count = 0;
    for (; !rest.empty() && before - rest.size() < kPassageBytes; ++count) {
      const LineShape line = shape_of(take_line(rest));
      sum = {0, sum.bytes + line.bytes, sum.letters + line.letters,
             sum.indentation + line.indentation};
      if (line.bytes < 4 || copies_[line.hash]++ > 0) continue;
      fresh += line.bytes;
      if (line.bytes >= kQuotableBytes) passage.lines.push_back(line.hash);
    }
    return {.fresh_lines = 3 * log_scale(passage.lines.size()),
            .fresh_share = share_of(fresh, sum.bytes),
            .indentation = 2 * log_scale(share_of(sum.indentation, count)),
            .letters = share_of(sum.letters, sum.bytes)};
  }

  void note_subject(std::size_t index, Subject& subject) const {
    const Step& step = *said_[index].step;
    const bool is_large = step.text.size() >= kBytesOfEdit;
    if (!is_call(step)) {
      if (is_large && subject.last_large_result == SIZE_MAX) subject.last_large_result = index;
      return;
    }
    ++subject.calls;
    subject.age = std::min(subject.age, age_);
    if (!is_large) return;
    ++subject.edits;
    subject.edit_age = std::min(subject.edit_age, age_);
  }

  std::uint32_t note_name(const Identifier& name, std::size_t index, std::string_view subject) {
    const auto [place, is_new] = result_.name_places.try_emplace(name.text, uses_.size());
    if (is_new) {
      uses_.push_back({name, age_, subject});
      result_.names.push_back({name.text});
    }
    Uses& uses = uses_[place->second];
    if (std::exchange(uses.last_step, index) == index) return place->second;
    const Step& step = *said_[index].step;
    result_.names[place->second].is_shown |= index < first_ || index >= cut_;
    ++uses.steps;
    uses.first_age = age_;
    uses.smallest_step = std::min(uses.smallest_step, step.text.size());
    uses.by_user |= step.role == "user";
    uses.by_task |= index < first_;
    if (is_call(step)) {
      ++uses.calls;
      uses.call_age = std::min(uses.call_age, age_);
      (step.text.size() < kBytesOfEdit ? uses.in_heading : uses.is_edited) = true;
    } else if (is_speech(step)) {
      ++uses.speeches;
      uses.spoken_age = std::min(uses.spoken_age, age_);
    }
    return place->second;
  }

  SubjectFeatures describe_subject(std::string_view name) const {
    if (name.empty()) return {};
    const Subject& subject = subjects_.at(name);
    const auto named = result_.name_places.find(name);
    return {.known = 1,
            .age = scaled_age(subject.age),
            .calls = log_scale(subject.calls),
            .edits = log_scale(subject.edits),
            .edit_age = scaled_age(subject.edit_age),
            .spoken_age = scaled_age(
                named == result_.name_places.end() ? kNever : uses_[named->second].spoken_age)};
  }

  NameFeatures describe_name(const Uses& uses) const {
    NameFeatures row{.age = scaled_age(uses.age),
                     .first_age = scaled_age(uses.first_age),
                     .steps = 2 * log_scale(uses.steps),
                     .calls = 2 * log_scale(uses.calls),
                     .speeches = 2 * log_scale(uses.speeches),
                     .call_age = scaled_age(uses.call_age),
                     .by_user = one_if(uses.by_user),
                     .by_task = one_if(uses.by_task),
                     .in_heading = one_if(uses.in_heading),
                     .smallest_step = log_scale(uses.smallest_step / 50),
                     .nested = one_if(uses.name.nested),
                     .length = log_scale(uses.name.text.size()),
                     .spoken_words = share_among(uses.name.text, spoken_),
                     .called_words = share_among(uses.name.text, called_),
                     .subject = describe_subject(uses.subject)};
    row.kind.at(static_cast<std::size_t>(uses.name.kind)) = 1;
    return row;
  }

  void finish_passage(std::size_t index) {
    const Stretch& passage = result_.passages[index];
    const Said& said = said_[passage.piece.step];
    const std::string_view text = said.step->text;
    PassageFeatures& row = result_.passage_rows[index];
    const auto count_names = [&](const auto& holds) {
      return 3 * log_scale(std::ranges::count_if(passage.names,
                                                 [&](auto name) { return holds(uses_[name]); }));
    };
    int copies = 0;
    for (const std::uint64_t line : passage.lines) copies += copies_.at(line) - 1;
    row.is_call = one_if(is_call(*said.step));
    row.is_result = one_if(said.step->role == "tool");
    row.failed = one_if(said.step->is_error);
    row.step_size = log_scale(text.size() / 200);
    row.call_size = said.call != nullptr ? log_scale(said.call->text.size() / 20) : 0;
    row.place = share_of(passage.piece.begin, text.size());
    row.opens_step = one_if(passage.piece.begin == 0);
    row.older_copies = 3 * log_scale(share_of(copies, passage.lines.size()));
    row.is_subjects_last =
        one_if(subjects_.at(passage_subjects_[index]).last_large_result == passage.piece.step);
    row.names = 2 * log_scale(passage.names.size());
    row.spoken_names =
        count_names([](const Uses& uses) { return uses.spoken_age < 2 * kRecentBytes; });
    row.called_names = count_names([](const Uses& uses) { return uses.call_age < kRecentBytes; });
    row.shown_names = count_names([](const Uses& uses) { return uses.age < kRecentBytes; });
    row.edited_names = count_names([](const Uses& uses) { return uses.is_edited; });
    row.spoken_words = share_among(
        text.substr(passage.piece.begin, passage.piece.end - passage.piece.begin), spoken_);
    row.subject = describe_subject(passage_subjects_[index]);
  }

  std::span<const Said> said_;
  std::size_t first_;
  std::size_t cut_;
  std::size_t age_ = 0;
  Inventory result_;
  std::vector<Uses> uses_;  // Of each name.
  std::vector<std::string_view> passage_subjects_;
  absl::flat_hash_map<std::string_view, Subject> subjects_;
  absl::flat_hash_map<std::uint64_t, int> copies_;  // Of each line.
  Words spoken_;                                    // These two are of the recent steps.
  Words called_;
};

}  // namespace

Inventory survey(std::span<const Said> said, std::size_t first, std::size_t cut) {
  return Surveyor(said, first, cut).run();
}

std::vector<std::uint64_t> quotable_lines(std::string_view text) {
  std::vector<std::uint64_t> lines;
  while (!text.empty()) {
    if (const LineShape line = shape_of(take_line(text)); line.bytes >= kQuotableBytes)
      lines.push_back(line.hash);
  }
  return lines;
}

std::string brief_of(const Step& call) { return brief_call(one_line(call.text, 400)); }

}  // namespace ocrmem
