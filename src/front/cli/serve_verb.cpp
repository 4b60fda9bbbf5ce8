#include <absl/strings/ascii.h>

#include <format>
#include <fstream>
#include <mutex>
#include <random>

#include "front/cli/interrupt.h"
#include "front/cli/private_files.h"
#include "front/cli/verbs.h"
#include "front/http/servers.h"
#include "front/setup/places.h"

namespace ocrmem::cli {
namespace {

constexpr int kUsualPort = 8377;
constexpr std::size_t kShortestToken = 16;

const http::Servers& servers() { return module_of<http::Servers>(); }

std::string fresh_token() {
  std::string token;
  std::random_device random;
  for (int i = 0; i < 4; ++i) token += std::format("{:08x}", random());
  return token;
}

// It lasts, so that clients keep their base URL over a restart.
std::string users_token() {
  std::string token = fresh_token();
  try {
    const auto file = setup::data_folder(true) / "gateway-token";
    if (!(std::ifstream(file) >> token)) write_private_file(file, token);
  } catch (const std::exception& error) {
    std::cerr << "ocrmem: the token will change at each start: " << error.what() << '\n';
  }
  return token;
}

std::string servers_token() {
  const char* given = std::getenv("OCRMEM_TOKEN");
  std::string token = given != nullptr && *given != '\0' ? given : users_token();
  const auto is_plain = [](char sign) {
    return absl::ascii_isalnum(sign) || sign == '-' || sign == '_';
  };
  if (token.size() < kShortestToken || !std::ranges::all_of(token, is_plain))
    throw Error(ErrorCode::kInvalidArgument,
                "the server's token must be 16 or more letters, digits, - and _");
  return token;
}

auto print_url_with(std::string token) {
  return [token = std::move(token)](const std::string& origin) {
    std::cout << origin << '/' << token << '\n' << std::flush;
  };
}

void add_port_flag(CLI::App& command, int& port) {
  command.add_option("--port", port, "0 takes any that is free")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
}

struct ServeVerb {
  BankFlags bank;
  http::ServeOptions serving{.listening = {.port = kUsualPort}};
  ContextOptions folding{.reach = Reach::kRequest};
  std::string tokenizer;
  std::string ranker;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, serving.scope);
    add_secrets_flag(command, bank.keep_secrets);
    add_port_flag(command, serving.listening.port);
    command.add_option("--host", serving.listening.host, "The address to listen on")
        ->capture_default_str();
    CLI::Option* upstream =
        command
            .add_option("--upstream", serving.upstream,
                        "Also be a gateway to this provider, such as https://api.anthropic.com")
            ->type_name("URL");
    command
        .add_option("--limit", folding.limit_tokens,
                    "The most tokens that the gateway's prompts may have")
        ->check(CLI::PositiveNumber)
        ->needs(upstream);
    command.add_option("--tokenizer", tokenizer, "A tokenizer.json, to count tokens exactly")
        ->type_name("FILE");
    command.add_option("--ranker", ranker, "Weights that ocrmem train fitted to your logs")
        ->check(CLI::ExistingFile);
  }

  void run() {
    if (!serving.upstream.empty() && !serving.upstream.starts_with("http://") &&
        !serving.upstream.starts_with("https://"))
      throw CLI::ValidationError("--upstream", "it must start with https:// or http://");
    const std::string& token = serving.listening.token = servers_token();
    // The URL is given to an agent, which must not reach the user's other projects.
    serving.listening.on_start =
        print_url_with(bank.project ? servers().token_for(token, serving.scope) : token);
    std::mutex mutex;
    serving.log = [&](std::string_view line) {
      const std::scoped_lock lock(mutex);
      std::cerr << "ocrmem: " << line << '\n';
    };
    BankOptions options{.store = bank.options(true), .ranker = ranker};
    if (!tokenizer.empty()) options.count_tokens = make_token_counter(tokenizer);
    const Interrupt interrupt;
    serving.listening.stop = interrupt.token();
    if (!serving.upstream.empty()) {
      BankOptions hasty = options;
      hasty.store.busy_timeout =
          std::chrono::seconds(1);  // A prompt goes through without the bank.
      folding.on_failure = [&](const Error& error) {
        serving.log(std::format("memory failed: {}", error.what()));
      };
      serving.context.emplace(MemoryBank::open(bank.path, hasty), folding);
    }
    servers().serve(MemoryBank::open(bank.path, options), serving);
  }
};

struct TokenVerb {
  std::optional<std::string> scope;

  void describe(CLI::App& command) {
    add_optional_flag(command, "--scope", scope,
                      "For this scope alone; by default for the whole bank");
  }

  void run() const {
    if (scope && scope->empty()) throw CLI::ValidationError("--scope", "it is empty");
    std::cout << (scope ? servers().token_for(servers_token(), *scope) : servers_token()) << '\n';
  }
};

struct BrowseVerb {
  BankFlags bank;
  int port = 0;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_port_flag(command, port);
  }

  // The server's token may be given to agents, so this one is its own.
  void run() const {
    const Interrupt interrupt;
    const std::string token = fresh_token();
    servers().browse(MemoryBank::open(bank.path, {.store = {.read_only = true}}),
                     {.port = port,
                      .token = token,
                      .on_start = print_url_with(token),
                      .stop = interrupt.token()});
  }
};

}  // namespace

void add_serve_verb(CLI::App& app) {
  add_verb<BrowseVerb>(app, "browse", "Read and search the bank in a web browser");
  add_verb<ServeVerb>(
      app, "serve", "Offer the memory over HTTP, and with --upstream shorten agents' long prompts");
  add_verb<TokenVerb>(app, "token", "Print a token that serve takes");
}

}  // namespace ocrmem::cli
