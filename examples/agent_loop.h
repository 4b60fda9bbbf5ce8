#pragma once

#include <ocrmem/context.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

using Json = nlohmann::json;

// Given messages and tools in OpenAI's chat format, returns the assistant's message.
using Model = std::function<Json(const Json& messages, const Json& tools)>;

struct Task {
  std::string episode;
  std::string instructions;
  Json tools;
  std::function<std::string(const std::string& tool, const Json& arguments)> run_tool;
};

struct LoopOptions {
  const ocrmem::Context* context = nullptr;  // Without one, each prompt is the whole history.
  int max_turns = 1000;
};

// Runs until the model replies without calling a tool, and returns that reply.
std::string run_agent(const Model& model, const Task& task, const LoopOptions& options);
