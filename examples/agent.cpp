// Runs the reference loop on the depot task, with a model behind an OpenAI-compatible endpoint.
#include <cpr/cpr.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <format>
#include <iostream>

#include "agent_loop.h"
#include "depot.h"

namespace {

Model chat_endpoint(const std::string& url, const std::string& name, std::string key_variable) {
  if (key_variable.empty() && url.starts_with("https://api.openai.com/"))
    key_variable = "OPENAI_API_KEY";
  cpr::Header headers{{"Content-Type", "application/json"}};
  if (const char* key = std::getenv(key_variable.c_str())) {
    headers["Authorization"] = std::string("Bearer ") + key;
  }
  return [=](const Json& messages, const Json& tools) {
    const Json request = {
        {"model", name}, {"messages", messages}, {"tools", tools}, {"parallel_tool_calls", false}};
    const cpr::Response response =
        cpr::Post(cpr::Url(url + "/chat/completions"), headers, cpr::Body(request.dump()),
                  cpr::Timeout(std::chrono::minutes(5)));
    if (response.status_code != 200) {
      throw std::runtime_error(std::format("{}: {}{}", url, response.error.message, response.text));
    }
    return Json::parse(response.text).at("choices").at(0).at("message");
  };
}

}  // namespace

int main(int argc, char** argv) try {
  std::string url;
  std::string model;
  std::string key_variable;
  std::string bank_path = "agent.db";
  int arrivals = 30;
  int limit = 1200;
  bool is_bare = false;
  LoopOptions options;
  CLI::App app("The reference agent loop.");
  app.add_option("--url", url, "The endpoint, up to and including /v1")->required();
  app.add_option("--model", model, "The model's name there")->required();
  app.add_option("--key-variable", key_variable,
                 "The variable that holds the key; by default OPENAI_API_KEY, for OpenAI only");
  app.add_option("--bank", bank_path, "The bank's file");
  app.add_option("--arrivals", arrivals, "The length of the task")->check(CLI::PositiveNumber);
  app.add_option("--max-turns", options.max_turns, "Stop after this many replies");
  app.add_option("--limit", limit, "The most tokens of messages in a prompt");
  app.add_flag("--bare", is_bare, "Use no memory of its own, as behind ocrmem serve");
  CLI11_PARSE(app, argc, argv);

  const auto bank = ocrmem::MemoryBank::open(bank_path);
  const ocrmem::Context context(bank, {.limit_tokens = limit});
  if (!is_bare) options.context = &context;
  const std::string episode = std::format("depot-{}", bank.store().episodes("default").size() + 1);
  Depot depot(arrivals);
  std::cout << run_agent(chat_endpoint(url, model, key_variable), depot.task(episode), options)
            << '\n'
            << std::format("{} of {} orders shipped\n", depot.shipped(), depot.orders());
  if (!is_bare) bank.store().end_episode("default", episode);
} catch (const std::exception& error) {
  std::cerr << "agent: " << error.what() << '\n';
  return 1;
}
