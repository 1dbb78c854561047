#pragma once

#include <list>
#include <set>

#include "daemons/commands/run/terminal.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/seal.hpp"

namespace berth::commands {

struct StepPlan {
  std::string name;
  std::string key;
  Words nodes;
  TaskSetup setup;
  std::array<File, 3> streams;      // on this host
  std::array<uint64_t, 3> tasks{};  // whose each of those is: one task, all or none
  Seconds timeLimit = kUnlimited;
  Seconds killWait = 0;
  bool labels = false;
  bool killsOnBadExit = false;
};

// srun's end of a step: it meets the nodes, carries the tasks' streams and signals, and stops the loop at the end.
class StepSession {
 public:
  StepSession(File listener, StepPlan plan);

  [[nodiscard]] bool hasMetAll() const { return met_ == plan_.nodes.size(); }
  // Kills the tasks, and gives their nodes a while to say so.
  void fail(const std::string& message, int code, double wait);
  // Writes what is left of the output.
  void flush();
  // As from wait(2): the first failure if that ended the others, or else the worst.
  [[nodiscard]] int status() const { return status_; }

 private:
  struct Peer {
    std::unique_ptr<Connection> connection;
    std::optional<Seal> seal;
    bool hasNoTasksLeft = false;
    bool isDone = false;
    std::map<int, IndexSet> failures;  // tasks by status

    // Nothing goes to one that is not met, or is done.
    void send(const StreamMessage& message);
  };

  void accept(File socket);
  void meet(Peer& peer, std::string_view introduction);
  void onMessage(Peer& peer, const StreamMessage& message);
  void onTaskExit(Peer& peer, const TaskExit& exit);
  // Not before every node has come, so that a step that ends on a node until then is known to have failed there.
  [[nodiscard]] bool mayDismiss() const { return hasMetAll() || isEnding_; }
  void dismissIdleNodes();
  void finish(Peer& peer, const std::string& problem);
  void broadcast(const StreamMessage& message);
  void write(const Output& output);
  void readInput();
  void resumeInput();
  void onSignal(int signal);
  void onTimeLimit();

  StepPlan plan_;
  std::vector<std::vector<uint32_t>> tasksOfNode_;
  std::list<Peer> peers_;
  // Of those that are met and not done.
  std::set<Peer*> wantingInput_;
  std::set<Peer*> owingInputAnswers_;
  std::vector<bool> isMet_;
  size_t met_ = 0;
  size_t done_ = 0;
  std::vector<bool> hasExited_;
  std::vector<bool> isMidLine_;  // for each task's two streams
  std::vector<std::string> fences_;
  std::array<std::string, 3> unwritten_;
  int status_ = 0;
  int stopSignals_ = 0;
  bool isEnding_ = false;
  bool isSignalled_ = false;
  bool hasInputEnded_ = false;
  std::optional<RawTerminal> terminal_;
  loop::Ready input_;
  loop::Timer inputPause_{[this] { resumeInput(); }};
  loop::Timer givingUp_{loop::stop};
  loop::Timer timeLimit_{[this] { onTimeLimit(); }};
  std::list<loop::OnSignal> signals_;
  Listener listener_;
};

}  // namespace berth::commands
