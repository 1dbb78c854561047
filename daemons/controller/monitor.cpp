#include "daemons/controller/monitor.hpp"

#include <fcntl.h>
#include <microhttpd.h>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/controller/metrics.hpp"

namespace berth::controller {
namespace {

constexpr unsigned kConnectionLimit = 64;
constexpr unsigned kIdleSeconds = 10;

MHD_Result onRequest(void* monitor, MHD_Connection* connection, const char* path, const char* method, const char*,
                     const char*, size_t*, void**) {
  auto [status, body] = static_cast<const Monitor*>(monitor)->answer(method, path);
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY), MHD_destroy_response);
  MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
  return MHD_queue_response(connection, status, response.get());
}

}  // namespace

Monitor::Monitor(File listener, std::function<Standing(bool)> ask)
    : ask_(std::move(ask)),
      server_(MHD_start_daemon(MHD_USE_EPOLL, 0, nullptr, nullptr, onRequest, this, MHD_OPTION_LISTEN_SOCKET,
                               ::fcntl(listener.descriptor(), F_DUPFD_CLOEXEC, 3), MHD_OPTION_CONNECTION_LIMIT,
                               kConnectionLimit, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END),
              MHD_stop_daemon) {
  if (!server_) {
    throw Error("libmicrohttpd cannot start");
  }
  ready_.emplace(MHD_get_daemon_info(server_.get(), MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, loop::Ready::kToRead,
                 [this] { serve(); });
}

void Monitor::serve() {
  MHD_run(server_.get());
  if (MHD_UNSIGNED_LONG_LONG milliseconds = 0; MHD_get_timeout(server_.get(), &milliseconds) == MHD_YES) {
    timer_.set(static_cast<double>(milliseconds) / 1000);
  }
}

std::pair<unsigned, std::string> Monitor::answer(std::string_view method, std::string_view path) const {
  if (method != MHD_HTTP_METHOD_GET && method != MHD_HTTP_METHOD_HEAD) {
    return {MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n"};
  }
  if (path != "/metrics" && path != "/health") {
    return {MHD_HTTP_NOT_FOUND, "there are /metrics and /health\n"};
  }
  const Standing standing = ask_(path == "/metrics");
  if (path == "/health") {
    return standing.trouble.empty()
               ? std::pair<unsigned, std::string>(MHD_HTTP_OK, standing.isActive ? "active\n" : "standby\n")
               : std::pair<unsigned, std::string>(MHD_HTTP_SERVICE_UNAVAILABLE, standing.trouble + "\n");
  }
  Metrics metrics;
  metrics.gauge("build_info", "The controller's version.", "version", {{berthVersion(), 1}});
  metrics.gauge("active", "1 on the active controller, and 0 on a standby.", standing.isActive ? 1 : 0);
  metrics.gauge("database_up", "Whether this controller can use the database.", standing.trouble.empty() ? 1 : 0);
  return {MHD_HTTP_OK, metrics.text() + standing.metrics};
}

}  // namespace berth::controller
