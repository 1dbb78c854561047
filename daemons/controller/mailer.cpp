#include "daemons/controller/mailer.hpp"

#include <unistd.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/wait_status.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

constexpr size_t kWaitingLimit = 100'000;
constexpr size_t kMailLimit = size_t{1} << 20;

}  // namespace

void Mailer::send(const std::string& program, const Mail& mail) {
  if (waiting_.size() == kWaitingLimit) {
    log::warning("dropped mail to {}: {} are waiting for {}", mail.address, kWaitingLimit, program);
    return;
  }
  waiting_.push_back({program, "-s", mail.subject, mail.address});
  runNext();
}

void Mailer::onExit(pid_t child, int status) {
  if (child == running_) {
    if (status != 0) {
      log::warning("the mail program failed: {}", describeStatus(status));
    }
    running_ = 0;
    runNext();
  }
}

void Mailer::start(const Arguments& command) {
  const std::string path = variable(userEnvironment(), "BERTH_MAIL_SOCKET");
  if (path.empty()) {
    running_ = Process({command}, {}).release();
    return;
  }
  std::optional<File> socket = connectLocally(path);
  if (!socket) {
    throw systemError("connect to", path);
  }
  relay_ = std::make_unique<Connection>(
      *std::move(socket), kMailLimit,
      Connection::Handlers{[](std::string_view problem) { log::warning("cannot send mail: {}", problem); },
                           [this](const std::string&) {
                             relay_.reset();
                             runNext();
                           }});
  relay_->send(command.at(2) + '\0' + command.at(3));
}

void Mailer::runNext() {
  for (; running_ == 0 && !relay_ && !waiting_.empty(); waiting_.pop_front()) {
    try {
      start(waiting_.front());
    } catch (const Error& error) {
      log::warning("cannot send mail: {}; set MailProg", error.what());
    }
  }
}

// The program comes from berth.conf, and never from the caller.
void deliverRelayedMail(const std::string& program) {
  const File caller = File::adopt(STDIN_FILENO, "the controller");
  try {
    FrameReader reader(kMailLimit);
    const Words mail = splitFields(readFrame(caller, reader).value_or(""), '\0');
    if (mail.size() != 2 || mail[1].starts_with('-')) {
      throw Error("that is no subject and address");
    }
    if (const int status = Process({{program, "-s", mail[0], mail[1]}}, {}).wait(); status != 0) {
      throw Error("{} ended with status {}", program, status);
    }
  } catch (const Error& error) {
    caller.write(framed(error.what()));
  }
}

}  // namespace berth::controller
