#include <array>

#include "daemons/commands/program.hpp"
#include "daemons/profiles/commands.hpp"

int main(int count, char** words) {
  using namespace berth;
  constexpr auto kEntries =
      std::to_array<commands::Entry>({{"sh5util", profiles::sh5util, ""}, {"report", profiles::report, ""}});
  return commands::runProgram(kEntries, count, words);
}
