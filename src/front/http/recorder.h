#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "front/http/servers.h"

namespace ocrmem::http {

// Records replies on a thread of its own, in order, so that no client waits for the bank. Its end
// waits for those that are left.
class Recorder {
 public:
  Recorder(Context context, Log log);

  void add(Prompt prompt, std::string reply);

 private:
  struct Job {
    Prompt prompt;
    std::string reply;
  };

  void work(const std::stop_token& stop);
  bool record(const Job& job);

  Context context_;
  Log log_;
  std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::deque<Job> jobs_;
  std::jthread worker_;
};

}  // namespace ocrmem::http
