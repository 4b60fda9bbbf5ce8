#include <absl/strings/ascii.h>

#include <format>
#include <fstream>
#include <mutex>
#include <random>

#include "front/cli/interrupt.h"
#include "front/cli/private_files.h"
#include "front/cli/verbs.h"
#include "front/http/browser.h"
#include "front/http/gateway.h"
#include "front/setup/places.h"

namespace ocrmem::cli {
namespace {

constexpr int kUsualPort = 8377;
constexpr std::size_t kShortestToken = 16;

std::string fresh_token() {
  std::string token;
  std::random_device random;
  for (int i = 0; i < 4; ++i) token += std::format("{:08x}", random());
  return token;
}

void print_url(const std::string& url) { std::cout << url << '\n' << std::flush; }

void add_port_flag(CLI::App& command, int& port) {
  command.add_option("--port", port, "On 127.0.0.1; 0 takes any that is free")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
}

// It lasts, so that clients keep their base URL over a restart.
std::string users_token() {
  std::string token = fresh_token();
  try {
    const auto file = setup::data_folder(true) / "gateway-token";
    if (!(std::ifstream(file) >> token)) write_private_file(file, token);
  } catch (const std::exception& error) {
    std::cerr << "ocrmem: the base URL will change at each start: " << error.what() << '\n';
  }
  return token;
}

struct ServeVerb {
  BankFlags bank;
  http::GatewayOptions gateway{.listening = {.port = kUsualPort, .on_start = print_url}};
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
    add_port_flag(command, gateway.listening.port);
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
    gateway.listening.token = given != nullptr && *given != '\0' ? given : users_token();
    if (gateway.listening.token.size() < kShortestToken ||
        !std::ranges::all_of(gateway.listening.token, [](char sign) {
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
    gateway.listening.stop = interrupt.token();
    http::serve_gateway(Context(MemoryBank::open(bank.path, options), folding), gateway, log);
  }
};

struct BrowseVerb {
  BankFlags bank;
  int port = 0;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_port_flag(command, port);
  }

  // The gateway's token is given to agents, so this one is its own.
  void run() const {
    const Interrupt interrupt;
    http::serve_browser(MemoryBank::open(bank.path, {.store = {.read_only = true}}),
                        {port, fresh_token(), print_url, interrupt.token()});
  }
};

}  // namespace

void add_serve_verb(CLI::App& app) {
  add_verb<BrowseVerb>(app, "browse", "Read and search the bank in a web browser");
  add_verb<ServeVerb>(
      app, "serve",
      "Stand between agents and their model's API: store each run, and shorten long prompts");
}

}  // namespace ocrmem::cli
