#pragma once

#include "daemons/controller/station.hpp"
#include "daemons/wire/event_loop.hpp"

struct MHD_Daemon;

namespace berth::controller {

// Serves /metrics and /health over HTTP. It runs in the event loop, so a controller that hangs does not answer.
class Monitor {
 public:
  Monitor(File listener, std::function<Standing(bool withMetrics)> ask);

  // The status and the body.
  [[nodiscard]] std::pair<unsigned, std::string> answer(std::string_view method, std::string_view path) const;

 private:
  void serve();

  std::function<Standing(bool)> ask_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> server_;
  std::optional<loop::Ready> ready_;
  loop::Timer timer_{[this] { serve(); }};
};

}  // namespace berth::controller
