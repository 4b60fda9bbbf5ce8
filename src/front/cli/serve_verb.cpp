#include <absl/strings/ascii.h>

#include <format>
#include <fstream>
#include <mutex>
#include <random>

#include "front/cli/interrupt.h"
#include "front/cli/private_files.h"
#include "front/cli/verbs.h"
#include "front/hook/project.h"
#include "front/http/gateway.h"

namespace ocrmem::cli {
namespace {

constexpr int kUsualPort = 8377;
constexpr std::size_t kShortestToken = 16;

// It lasts, so that clients keep their base URL over a restart.
std::string users_token() {
  std::string token;
  std::random_device random;
  for (int i = 0; i < 4; ++i) token += std::format("{:08x}", random());
  try {
    const auto file = hook::default_bank(true).replace_filename("gateway-token");
    if (!(std::ifstream(file) >> token)) write_private_file(file, token);
  } catch (const std::exception& error) {
    std::cerr << "ocrmem: the base URL will change at each start: " << error.what() << '\n';
  }
  return token;
}

struct ServeVerb {
  BankFlags bank;
  http::GatewayOptions gateway{.port = kUsualPort};
  ContextOptions folding{.reach = Reach::kRequest};
  std::string tokenizer;
  std::string ranker;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, gateway.scope);
    add_secrets_flag(command, bank.keep_secrets);
    command
        .add_option("--upstream", gateway.upstream,
                    "The provider, such as https://api.anthropic.com")
        ->required()
        ->type_name("URL");
    command.add_option("--port", gateway.port, "On 127.0.0.1; 0 takes any that is free")
        ->check(CLI::Range(0, 65535))
        ->capture_default_str();
    command.add_option("--limit", folding.limit_tokens, "The most tokens that a prompt may have")
        ->check(CLI::PositiveNumber);
    command.add_option("--tokenizer", tokenizer, "A tokenizer.json, to count them exactly")
        ->type_name("FILE");
    command.add_option("--ranker", ranker, "Weights that ocrmem train fitted to your logs")
        ->check(CLI::ExistingFile);
  }

  void run() {
    if (!gateway.upstream.starts_with("http://") && !gateway.upstream.starts_with("https://"))
      throw CLI::ValidationError("--upstream", "it must start with https:// or http://");
    const char* given = std::getenv("OCRMEM_TOKEN");
    gateway.token = given != nullptr && *given != '\0' ? given : users_token();
    if (gateway.token.size() < kShortestToken || !std::ranges::all_of(gateway.token, [](char sign) {
          return absl::ascii_isalnum(sign) || sign == '-' || sign == '_';
        }))
      throw Error(ErrorCode::kInvalidArgument,
                  "the gateway's token must be 16 or more letters, digits, - and _");

    std::mutex mutex;
    const http::Log log = [&](std::string_view line) {
      const std::scoped_lock lock(mutex);
      std::cerr << "ocrmem: " << line << '\n';
    };
    folding.on_failure = [&](const Error& error) {
      log(std::format("memory failed: {}", error.what()));
    };
    BankOptions options{.store = bank.options(true)};
    options.store.busy_timeout = std::chrono::seconds(1);  // A client may be waiting.
    if (!tokenizer.empty()) options.count_tokens = make_token_counter(tokenizer);
    options.ranker = ranker;
    const Interrupt interrupt;
    http::serve_gateway(
        Context(MemoryBank::open(bank.path, options), folding), gateway, log,
        [](const std::string& url) { std::cout << url << '\n'
                                               << std::flush; }, interrupt.token());
  }
};

}  // namespace

void add_serve_verb(CLI::App& app) {
  add_verb<ServeVerb>(
      app, "serve",
      "Stand between agents and their model's API: store each run, and shorten long prompts");
}

}  // namespace ocrmem::cli
