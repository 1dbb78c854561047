#pragma once

#include "common/file.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// A berth-plugins process that deals with a machine. It goes on trying for as long as the machine says that it should,
// so its owner has to set a time limit, and to reap it.
class MachineCall {
 public:
  MachineCall(const char* role, const MachineTask& task);

  [[nodiscard]] pid_t process() const { return process_; }
  void kill() const;

  // These are for when it has ended.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::string problem(int status) const;
  [[nodiscard]] Inventory inventory(int status) const;

 private:
  File output_ = File::inMemory();
  File errors_ = File::inMemory();
  pid_t process_ = 0;
};

}  // namespace berth::step
