#include "front/http/openapi.h"

#include <nlohmann/json.hpp>

#include "wire/operations.h"

namespace ocrmem::http {

std::string openapi_description() {
  using Document = nlohmann::ordered_json;
  Document api = Document::parse(R"({
    "openapi": "3.1.0",
    "info": {"title": "OCR-Memory"},
    "servers": [{"url": "/"}],
    "security": [{"token": []}],
    "paths": {},
    "components": {
      "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
      "schemas": {"Failure": {"type": "object", "required": ["error"], "properties": {
        "error": {"type": "object", "properties": {"type": {"type": "string"}, "message": {"type": "string"}}}}}}}})");
  api["info"]["version"] = OCRMEM_VERSION;
  const auto content = [](const Document& schema) {
    return Document{{"application/json", {{"schema", schema}}}};
  };
  const Document operations = Document::parse(Operations::describe());
  for (const auto& [name, operation] : operations.items()) {
    api["paths"]["/memory/" + name]["post"] = {
        {"operationId", name},
        {"summary", operation["summary"]},
        {"tags", {operation["whole_bank"] == true ? "bank" : "scope"}},
        {"requestBody", {{"content", content(operation["arguments"])}}},
        {"responses",
         {{"200", {{"description", "Done"}, {"content", content(operation["result"])}}},
          {"default",
           {{"description", "Failed"},
            {"content", content({{"$ref", "#/components/schemas/Failure"}})}}}}}};
  }
  return api.dump();
}

}  // namespace ocrmem::http
