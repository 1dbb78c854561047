#include "daemons/agent/step/metering/gatherer_link.hpp"

#include <poll.h>
#include <unistd.h>

#include "common/error.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

constexpr double kPatience = 1;
constexpr double kRest = 5;

}  // namespace

// Throws if the gatherer has gone.
std::optional<Gathered> GathererLink::exchange(const std::string& frame, double deadline) {
  if (!socket_) {
    std::optional<File> socket = connectLocally(path_);
    if (!socket) {
      throw systemError("connect to", path_);
    }
    socket_.emplace(*std::move(socket));
  }
  FrameReader reader(kReplyLimit);
  std::array<char, 16384> buffer;
  for (std::string_view unsent = frame; loop::now() < deadline;) {
    unsent.remove_prefix(unsent.empty() ? 0 : socket_->write(unsent));
    pollfd wanted{socket_->descriptor(), static_cast<short>(unsent.empty() ? POLLIN : POLLOUT), 0};
    ::poll(&wanted, 1, 1 + static_cast<int>(std::max(deadline - loop::now(), 0.0) * 1000));
    reader.add({buffer.data(), socket_->read(buffer)});
    if (const std::optional<std::string_view> answer = reader.next()) {
      return decode<Gathered>(*answer);
    }
  }
  return std::nullopt;
}

// It tries again meanwhile, since the agent may be restarting.
Gathered GathererLink::ask(const Gather& request) {
  const std::string frame = framed(encode(request));
  for (const double deadline = loop::now() + kPatience; loop::now() >= restingUntil_; ::usleep(10'000)) {
    try {
      if (std::optional<Gathered> answer = exchange(frame, deadline)) {
        return *std::move(answer);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the same as no answer
    }
    socket_.reset();
    restingUntil_ = loop::now() < deadline ? 0 : deadline + kRest;
  }
  return {.problem = "the node's gatherer did not answer; see the agent's log"};
}

}  // namespace berth::step
