#pragma once

#include <httplib.h>

#include <stop_token>
#include <string>

#include "front/http/servers.h"

// What every server of ours shares.
namespace ocrmem::http {

using httplib::Request;
using httplib::Response;

// As JSON, in the shape that the providers' SDKs read.
void refuse(Response& response, int status, std::string_view message);

// The first part of the path, which it takes off.
std::string_view take_part(std::string_view& target);

bool is_same_token(std::string_view given, std::string_view token);
// Takes the token off the start of the path, if it is there.
bool take_token(std::string_view& target, std::string_view token);

// Refuses, and returns false, if the request comes from another site's page, or if it does not name
// loopback as its host where only that is served.
bool admit_local(const Request& request, Response& response, const Listening& listening);

// `admit` sees each request before its body is read, and may refuse it.
void listen(httplib::Server& server, const Listening& listening,
            const std::function<bool(Request&, Response&)>& admit);

void serve_browser(const MemoryBank& bank, const Listening& listening);

}  // namespace ocrmem::http
