// Runs the reference loop on the depot task, with a model behind an OpenAI-compatible endpoint.
#include <curl/curl.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <format>
#include <iostream>
#include <memory>

#include "agent_loop.h"
#include "depot.h"

namespace {

std::string post(const std::string& url, const std::string& body, const char* key) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const curl_write_callback append = [](char* bytes, std::size_t, std::size_t size, void* text) {
    static_cast<std::string*>(text)->append(bytes, size);
    return size;
  };
  std::string reply;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl.get(), CURLOPT_XOAUTH2_BEARER, key);
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 300L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply);
  if (const CURLcode code = curl_easy_perform(curl.get())) reply = curl_easy_strerror(code);
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) throw std::runtime_error(std::format("{}: {}", url, reply));
  return reply;
}

Model chat_endpoint(const std::string& url, const std::string& name, std::string key_variable) {
  if (key_variable.empty() && url.starts_with("https://api.openai.com/"))
    key_variable = "OPENAI_API_KEY";
  const char* key = std::getenv(key_variable.c_str());
  return [=](const Json& messages, const Json& tools) {
    const Json request = {
        {"model", name}, {"messages", messages}, {"tools", tools}, {"parallel_tool_calls", false}};
    return Json::parse(post(url + "/chat/completions", request.dump(), key))
        .at("choices")
        .at(0)
        .at("message");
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
