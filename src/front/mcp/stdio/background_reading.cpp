#include "front/mcp/stdio/background_reading.h"

#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "front/setup/intake.h"

namespace ocrmem::mcp {
namespace {

constexpr auto kPause = std::chrono::seconds(5);
constexpr auto kLogPause = std::chrono::seconds(20);
// An image that the engine failed on may cost it a minute each time.
constexpr auto kRetryPause = std::chrono::hours(1);

// Not std::cerr, which would flush the other threads' streams.
void complain(const std::string& line) { std::fprintf(stderr, "ocrmem: %s\n", line.c_str()); }

}  // namespace

std::jthread keep_reading_images(Store store, ReadImagesOptions options) {
  return std::jthread([store = std::move(store),
                       options = std::move(options)](const std::stop_token& stop) mutable {
    options.threads = 1;
    options.stop = stop;
    std::chrono::steady_clock::time_point retry_time;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::string last_fault; !stop.stop_requested();
         std::condition_variable_any().wait_for(lock, stop, kPause, [] { return false; })) {
      try {
        if (std::chrono::steady_clock::now() > retry_time) options.put_off.clear();
        if (!options.reader && !options.tesseract.languages.empty())
          options.reader = make_tesseract_reader(options.tesseract);
        ReadImagesReport report = read_images(store, options);
        for (const std::string& failure : report.failures) complain(failure);
        if (options.put_off.empty()) retry_time = std::chrono::steady_clock::now() + kRetryPause;
        options.put_off.merge(report.still_pending);
      } catch (const std::exception& error) {
        if (!stop.stop_requested() && last_fault != error.what()) complain(error.what());
        last_fault = error.what();
      }
    }
  });
}

std::jthread keep_following_logs(Store store, std::string bank, IntakeOptions options) {
  return std::jthread([store = std::move(store), bank = std::move(bank),
                       options = std::move(options)](const std::stop_token& stop) mutable {
    // A long log that keeps growing is read whole each time.
    constexpr int kRestPerWork = 20;
    std::chrono::steady_clock::duration pause = kLogPause;
    std::mutex mutex;
    for (std::unique_lock lock(mutex); !stop.stop_requested();) {
      std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
      const auto start = std::chrono::steady_clock::now();
      try {
        setup::follow_logs(store, bank, options);
      } catch (const std::exception& error) {
        complain(error.what());
      }
      pause = kLogPause + kRestPerWork * (std::chrono::steady_clock::now() - start);
    }
  });
}

}  // namespace ocrmem::mcp
