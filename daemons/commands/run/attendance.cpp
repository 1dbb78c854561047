#include "daemons/commands/run/attendance.hpp"

namespace berth::commands {
namespace {

constexpr double kPause = 0.1;

}  // namespace

void Attendance::await(const Await& call) {
  call_ = call;
  if (connection_) {
    connection_->send(encode(Call{kProtocol, call}));
  } else {
    connecting_.set(kPause);
  }
}

void Attendance::connect() {
  std::optional<File> socket = client_.takeSocket();
  if (!socket) {
    connecting_.set(kPause);
    return;
  }
  const auto onMessage = [this](std::string_view bytes) {
    call_.reset();
    if (const auto reply = decode<Reply>(bytes); std::holds_alternative<Awaited>(reply)) {
      onAnswer_(std::get<Awaited>(reply).job);
    }
  };
  const auto onClosed = [this](const std::string&) {
    connection_.reset();
    connecting_.set(kPause);
  };
  connection_ =
      std::make_unique<Connection>(*std::move(socket), kReplyLimit, Connection::Handlers{onMessage, onClosed});
  if (call_) {
    await(*call_);
  }
}

}  // namespace berth::commands
