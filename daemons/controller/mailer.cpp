#include "daemons/controller/mailer.hpp"

#include "common/error.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/process_tree.hpp"

namespace berth::controller {
namespace {

constexpr size_t kWaitingLimit = 100'000;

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

void Mailer::runNext() {
  for (; running_ == 0 && !waiting_.empty(); waiting_.pop_front()) {
    try {
      running_ = Process({waiting_.front()}, {}).release();
    } catch (const Error& error) {
      log::warning("cannot send mail: {}; set MailProg", error.what());
    }
  }
}

}  // namespace berth::controller
