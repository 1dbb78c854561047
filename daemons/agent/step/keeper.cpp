#include "daemons/agent/step/keeper.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "daemons/agent/step/kept_job.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::step {
namespace {

constexpr double kSpoolCheckInterval = 1;

class Keeper {
 public:
  explicit Keeper(std::string stem) : stem_(std::move(stem)) { spoolCheck_.set(kSpoolCheckInterval); }

 private:
  // The next agent is heard only once all that the last one sent has been, or it could launch an attempt again.
  void onAgent(File socket) {
    listener_.pause(true);
    spoolCheck_.cancel();
    agent_ = std::make_unique<Connection>(
        std::move(socket), kReplyLimit,
        Connection::Handlers{[this](std::string_view bytes) { onMessage(decode<ToKeeper>(bytes)); },
                             [this](const std::string&) { onAgentGone(); }});
    report(job_ ? job_->holding() : Holding());
  }

  void onAgentGone() {
    agent_.reset();
    if (!job_) {
      leave();
      return;
    }
    listener_.pause(false);
    spoolCheck_.set(kSpoolCheckInterval);
  }

  // Without its socket no agent will ever find it, and the controller takes its job for lost.
  void checkSpool() {
    if (!job_ || (job_->holding().phase == Holding::Phase::kOver && !fs::exists(stem_ + ".sock"))) {
      leave();
      return;
    }
    if (!fs::exists(stem_ + ".sock")) {
      job_->abandon();
    }
    spoolCheck_.set(kSpoolCheckInterval);
  }

  // With the record gone, an agent knows that it did not die.
  void leave() const {
    if (!job_) {
      ::unlink((stem_ + ".record").c_str());
      ::unlink((stem_ + ".sock").c_str());
    }
    loop::stop();
  }

  void report(const Holding& holding) const {
    if (agent_) {
      agent_->send(encode(Upward(holding)));
    }
    if (isTerminated_ && holding.phase == Holding::Phase::kOver) {
      loop::stop();
    }
  }

  void onMessage(ToKeeper message) {
    if (auto* setup = std::get_if<KeeperSetup>(&message)) {
      setup_ = std::move(*setup);
      settleKeeper(setup_.cgroupRoot);
    }
    auto* order = std::get_if<Order>(&message);
    if (order == nullptr) {
      return;
    }
    if (auto* launch = std::get_if<Launch>(&order->body); launch != nullptr && !job_) {
      job_ = std::make_unique<KeptJob>(setup_, std::move(*launch), belongings_,
                                       [this](const Holding& holding) { report(holding); });
    } else if (job_ && job_->holding().attempt == order->attempt) {
      std::holds_alternative<Forget>(order->body) ? job_.reset() : job_->obey(order->body);
    }
  }

  void onTerm() {
    isTerminated_ = true;
    if (job_ && job_->holding().phase != Holding::Phase::kOver) {
      job_->abandon();
    } else {
      leave();
    }
  }

  std::string stem_;
  KeeperSetup setup_;
  bool isTerminated_ = false;
  Belongings belongings_{File::adopt(::open((stem_ + ".record").c_str(), O_WRONLY | O_CLOEXEC), "the record")};
  std::unique_ptr<KeptJob> job_;
  std::unique_ptr<Connection> agent_;
  Listener listener_{File::adopt(STDIN_FILENO, "the keeper's socket"),
                     [this](File socket) { onAgent(std::move(socket)); }};
  loop::Timer spoolCheck_{[this] { checkSpool(); }};
  loop::OnSignal onTerm_{SIGTERM, [this] { onTerm(); }};
  loop::OnChild onChild_{[this](pid_t child, int status) {
    if (belongings_.bystanders.erase(child) == 0 && job_) {
      job_->onChild(child, status);
    }
  }};
};

}  // namespace

void keep(const std::string& stem) {
  const Keeper keeper(stem);
  loop::run();
}

}  // namespace berth::step
