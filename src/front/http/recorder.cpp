#include "front/http/recorder.h"

#include <format>
#include <utility>

namespace ocrmem::http {
namespace {

// A conversation's next request brings all that a dropped job had.
constexpr std::size_t kMaxJobs = 512;
constexpr int kMaxTries = 30;
constexpr std::chrono::seconds kPause{1};

}  // namespace

Recorder::Recorder(Context context, Log log)
    : context_(std::move(context)),
      log_(std::move(log)),
      worker_([this](const std::stop_token& stop) { work(stop); }) {}

void Recorder::add(Prompt prompt, std::string reply) {
  std::string().swap(prompt.json);
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() == kMaxJobs) {
    jobs_.pop_front();
    log_("memory failed: it is too far behind, so a reply was not stored");
  }
  jobs_.push_back({std::move(prompt), std::move(reply)});
  has_jobs_.notify_one();
}

// False if the bank may take it later.
bool Recorder::record(const Job& job) try {
  context_.record(job.prompt, job.reply);
  return true;
} catch (const Error& error) {
  log_(std::format("memory failed: {}", error.what()));
  return error.code() != ErrorCode::kBusy && error.code() != ErrorCode::kIo;
} catch (const std::exception&) {
  log_("memory failed: a reply could not be read");
  return true;
}

void Recorder::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_jobs_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    for (int tries = 0; tries < kMaxTries; ++tries) {
      const bool is_last_try = stop.stop_requested();
      lock.unlock();
      const bool is_done = record(job);
      lock.lock();
      if (is_done) break;
      if (is_last_try)
        return log_(std::format("memory failed: {} replies were not stored", jobs_.size() + 1));
      has_jobs_.wait_for(lock, stop, kPause, [] { return false; });
    }
  }
}

}  // namespace ocrmem::http
