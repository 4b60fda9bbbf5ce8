

#include "front/http/server.h"
#include "front/viewer/pages.h"

namespace ocrmem::http {

void serve_browser(const MemoryBank& bank, const Listening& listening) {
  httplib::Server server;
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
  server.Get(".*", [&](const Request& request, Response& response) {
    std::string_view path = request.path;
    take_token(path, listening.token);
    if (path.empty()) return response.set_redirect('/' + listening.token + '/');
    viewer::Reply reply =
        viewer::page_at(bank, path.substr(1), {request.params.begin(), request.params.end()});
    response.status = reply.status;
    response.set_content(std::move(reply.body), reply.media_type);
  });
  listen(server, listening, [&](const Request& request, Response& response) {
    std::string_view target = request.target;
    if (!admit_local(request, response, listening)) return false;
    if (!take_token(target, listening.token)) {
      refuse(response, 401, "use the whole address that ocrmem browse printed");
    } else if (request.method != "GET" && request.method != "HEAD") {
      refuse(response, 405, "these pages only read");
    } else {
      return true;
    }
    return false;
  });
}

}  // namespace ocrmem::http
