#include "front/mcp/stdio/server.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

#include "front/mcp/protocol.h"
#include "wire/checked_json.h"

namespace ocrmem::mcp {
namespace {

// Answers requests in order on a thread of its own, so that a cancellation can be read meanwhile.
class Worker {
 public:
  explicit Worker(Tools& tools)
      : tools_(tools), out_(fdopen(dup(STDOUT_FILENO), "w"), std::fclose) {
    if (!out_ || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
      throw std::system_error(errno, std::generic_category(), "standard output");
    thread_ = std::jthread([this](const std::stop_token& closing) { run(closing); });
  }

  void accept(Json message) {
    const std::scoped_lock lock(mutex_);
    if (message.contains("method") && message["method"] == "notifications/cancelled") {
      const Json::json_pointer named("/params/requestId");
      for (Job& job : jobs_) {
        if (message.contains(named) && job.message.contains("id") &&
            job.message["id"] == message[named])
          job.cancellation.request_stop();
      }
      return;
    }
    jobs_.push_back({std::move(message)});
    arrival_.notify_one();
  }

  void send(const Json& reply) const {
    const std::string line = reply.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    std::fwrite(line.data(), 1, line.size(), out_.get());
    std::fflush(out_.get());
  }

 private:
  struct Job {
    const Json message;
    std::stop_source cancellation{};
  };

  // Finishes what was asked before it closes.
  void run(const std::stop_token& closing) {
    for (std::unique_lock lock(mutex_);
         arrival_.wait(lock, closing, [&] { return !jobs_.empty(); }); jobs_.pop_front()) {
      const Job& job = jobs_.front();
      const std::stop_token stop = job.cancellation.get_token();
      lock.unlock();
      const Json reply = stop.stop_requested() ? Json() : reply_to(job.message, tools_, stop);
      if (!reply.is_null() && !stop.stop_requested()) send(reply);
      lock.lock();
    }
  }

  Tools& tools_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> out_;
  std::mutex mutex_;
  std::condition_variable_any arrival_;
  std::deque<Job> jobs_;
  std::jthread thread_;
};

}  // namespace

void serve(Tools& tools) {
  Worker worker(tools);
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      worker.accept(Json::parse(checked_json(line)));
    } catch (const std::exception& error) {
      worker.send(error_reply({}, kParseError, error.what()));
    }
  }
}

}  // namespace ocrmem::mcp
