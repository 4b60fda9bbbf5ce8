#include "base/process.h"

#include <cstdio>
#include <format>
#include <memory>
#include <reproc++/drain.hpp>

#include "base/platform.h"
#include "base/utf8.h"
#include "ocrmem/error.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxOutputBytes = 16 << 20;

auto sink_for(std::string& text) {
  return [&text](reproc::stream /*stream*/, const std::uint8_t* bytes, std::size_t size) {
    if (text.size() < kMaxOutputBytes) text.append(bytes, bytes + size);
    return std::error_code();
  };
}

}  // namespace

std::string output_of(const Command& command, std::string_view input, const std::stop_token& stop) {
  const std::string& program = command.arguments.front();
  // A pipe would raise a signal in our host if the program ended early.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(open_nameless_file(), std::fclose);
  if (!file || (!input.empty() && std::fwrite(input.data(), input.size(), 1, file.get()) != 1) ||
      std::fseek(file.get(), 0, SEEK_SET) != 0)
    throw Error(ErrorCode::kIo, "a temporary file: " + std::generic_category().message(errno));
  reproc::options options;
  options.env.extra = command.variables;
  options.redirect.in.file = file.get();
  options.redirect.err.type = reproc::redirect::pipe;
  options.deadline = command.timeout;
  options.stop = {{reproc::stop::kill, reproc::infinite}};
  reproc::process child;
  std::string output;
  std::string errors;
  int status = 0;
  std::error_code failure = child.start(command.arguments, options);
  if (!failure) {
    {
      const std::stop_callback on_stop(stop, [&] { std::ignore = child.kill(); });
      failure = reproc::drain(child, sink_for(output), sink_for(errors));
    }
    if (!failure) std::tie(status, failure) = child.wait(reproc::deadline);
  }
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, program + " was stopped");
  if (failure == std::errc::timed_out)
    throw Error(ErrorCode::kIo,
                std::format("{} took more than {} ms", program, command.timeout.count()));
  if (failure) throw Error(ErrorCode::kIo, std::format("{}: {}", program, failure.message()));
  if (status != 0)
    throw Error(ErrorCode::kIo, std::format("{} failed: {}", program, one_line(errors, 300)));
  return output;
}

}  // namespace ocrmem
