#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "logs/entry.h"
#include "logs/line_up.h"
#include "store/sqlite/connection.h"

namespace ocrmem {

// As repeats(), but a copy with no time also matches one that has it.
bool repeats_in_a_log(Step& offered, const Step& stored);

// A batch holds the write lock for well under a second.
inline constexpr std::size_t kBatchSteps = 2000;
inline constexpr std::size_t kBatchBytes = 1 << 20;

// What was done about a step's secrets.
enum class Masking : std::uint8_t { kOff, kNoneFound, kChanged };

struct Spooled {
  std::int64_t row;
  Entry entry;
  std::string origin;  // The file and line.
  Masking masking;
};

// Steps on their way into a bank, in a file with no name, so that memory does not grow with a log.
class Spool {
 public:
  Spool();

  // Keeps what `fill` changes only if it returns.
  void atomically(const std::function<void()>& fill);
  // Other content under an id that a log gave twice is a conflict, unless `replace` is set. Returns
  // false for a repeat of such an id.
  bool add(Entry entry, const std::string& origin, Masking masking, bool replace);

  // Those of a run whose ids are ours, with their rows.
  struct Listing {
    std::vector<Offered> offered;
    std::vector<std::int64_t> rows;
    std::vector<bool> lost_secret;
  };
  Listing list(std::size_t run);
  // Those whose ids a log gave, some at a time.
  void for_each_with_own_id(const std::function<void(std::span<Spooled>)>& use);

  void forget_verdicts() { connection_.run("DELETE FROM verdict"); }
  // Says what the bank has of a step, and what its id is to be. Copies of a step in several logs
  // share one verdict, by the `name` that they have in common, and the first stands for all.
  void judge(std::int64_t row, std::string_view scope, std::string_view name, std::string_view id,
             Presence presence);
  struct Counts {
    std::size_t absent = 0;
    std::size_t repeated = 0;
    std::size_t forgotten = 0;
  };
  Counts count();
  // Those that were judged absent, some at a time and in order.
  void for_each_absent(const std::function<void(std::span<Spooled>)>& use);

 private:
  Step step_at(const sql::Rows& row);
  void in_batches(std::string_view statement, const std::function<void(std::span<Spooled>)>& use);

  sql::Connection connection_;
};

}  // namespace ocrmem
