#include <array>

#include "daemons/commands/program.hpp"

int main(int count, char** words) {
  using namespace berth::commands;
  constexpr auto kEntries = std::to_array<Entry>({{"srun", srun, "Run tasks, in a new job or in this one", 255},
                                                  {"salloc", salloc, "Hold nodes for a command or a shell", 255}});
  return runProgram(kEntries, count, words);
}
