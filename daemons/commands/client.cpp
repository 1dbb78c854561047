#include "daemons/commands/client.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "common/build_info.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

constexpr uint64_t kUsualPatience = 120;
constexpr double kQuietWait = 5;
// The controller knows a submission again for longer than this.
constexpr uint64_t kLongestPatience = 43200;

double steadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Client::Client(const Environment& environment)
    : sockets_(socketsToCall(environment)),
      usualPatience_(static_cast<double>(
          std::min(parseNumber(variable(environment, "BERTH_WAIT")).value_or(kUsualPatience), kLongestPatience))) {}

// A socket's file stays when its daemon stops, so one that nobody listens on is worth waiting for.
std::optional<File> Client::takeSocket() {
  bool isWorthWaiting = false;
  for (auto path = sockets_.begin(); !socket_ && path != sockets_.end(); ++path) {
    socket_ = connectLocally(*path);
    isCallingController_ = path + 1 != sockets_.end();
    if (!socket_ && errno == EACCES) {
      throw Error("Access/permission denied: {} belongs to another user's private cluster", path->native());
    }
    isWorthWaiting = isWorthWaiting || (errno != ENOENT && errno != ENOTDIR);
  }
  if (!socket_ && !isWorthWaiting) {
    throw Unanswered("no Berth daemon is on this host: there is no {}. Start berth-agent, or try `berth up`",
                     sockets_.back().native());
  }
  return std::exchange(socket_, std::nullopt);
}

void Client::send(Call::Body call) {
  waitsForJob_ = std::holds_alternative<Await>(call) || std::holds_alternative<StartStep>(call);
  frame_ = framed(encode(Call{kProtocol, std::move(call), berthVersion()}));
  if (frame_.size() > kCallLimit) {
    throw Error("the request, with its script and environment, is over the limit of {} MiB", kCallLimit >> 20);
  }
  sent_ = 0;
  transmit();
}

void Client::transmit() {
  if (!socket_) {
    socket_ = takeSocket();
    reader_ = FrameReader(kReplyLimit);
    sent_ = 0;
  }
  if (socket_ && sent_ < frame_.size()) {
    sent_ += static_cast<size_t>(
        std::max<ssize_t>(::send(socket_->descriptor(), &frame_[sent_], frame_.size() - sent_, MSG_NOSIGNAL), 0));
  }
}

void Client::listen(int milliseconds) {
  static std::array<char, size_t{1} << 17> buffer;
  pollfd wanted{socket_ ? socket_->descriptor() : -1,
                static_cast<short>(POLLIN | (sent_ < frame_.size() ? POLLOUT : 0))};
  if (::poll(&wanted, 1, milliseconds) > 0 && (wanted.revents & ~POLLOUT) != 0) {
    const ssize_t count = ::recv(wanted.fd, buffer.data(), buffer.size(), 0);
    reader_.add({buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))});
    if (count <= 0) {
      socket_.reset();
      ::poll(nullptr, 0, 2);
    }
  }
}

Reply Client::awaitReply() {
  const double start = steadySeconds();
  const bool isLimited = patience_ || !waitsForJob_;
  bool hasSaidSo = patience_.has_value();
  while (true) {
    const int pause = socket_ ? 100 : static_cast<int>(std::min((steadySeconds() - start) * 50, 250.0)) + 2;
    listen(socket_ && !isLimited ? -1 : pause);
    if (const std::optional<std::string_view> bytes = reader_.next()) {
      auto reply = decode<Reply>(*bytes);
      if (const auto* refusal = std::get_if<Refusal>(&reply)) {
        throw Refused("{}", refusal->message);
      }
      return reply;
    }
    const double waited = steadySeconds() - start;
    if (isLimited && waited > patience_.value_or(usualPatience_)) {
      throw Unanswered(
          "Unable to contact the controller in {:.0f} s; see whether it and this host's agent run, or raise BERTH_WAIT",
          waited);
    }
    if (isLimited && waited > kQuietWait && !std::exchange(hasSaidSo, true)) {
      inform("waiting for the controller");
    }
    // A controller that has stopped may have been replaced, and this host's agent knows by whom.
    if (!waitsForJob_ && waited > kQuietWait && std::exchange(isCallingController_, false)) {
      if (std::optional<File> other = connectLocally(sockets_.back())) {
        socket_ = std::move(other);
        reader_ = FrameReader(kReplyLimit);
        sent_ = 0;
      }
    }
    transmit();
  }
}

ClusterView Client::describeNodes() {
  auto view = ask<ClusterView>(DescribeCluster{true});
  while (view.hasMoreNodes) {
    auto page = ask<ClusterView>(DescribeCluster{true, view.nodes.size()});
    std::ranges::move(page.nodes, std::back_inserter(view.nodes));
    view.hasMoreNodes = page.hasMoreNodes;
  }
  return view;
}

Done Client::cancel(Cancel call) {
  const Activity activity("Going through the jobs");
  auto done = ask<Done>(call);
  while (done.progress) {
    call.progress = *done.progress;
    auto more = ask<Done>(call);
    std::ranges::move(more.problems, std::back_inserter(done.problems));
    done.progress = more.progress;
  }
  return done;
}

int report(const Done& done) {
  for (const std::string& problem : done.problems) {
    complain(problem);
  }
  return done.problems.empty() ? 0 : 1;
}

}  // namespace berth::commands
