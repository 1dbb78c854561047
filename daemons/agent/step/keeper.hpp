#pragma once

#include <string>

namespace berth::step {

// Keeps one attempt after another for whichever agent connects to the socket on standard input. It leaves when it has
// neither an attempt nor an agent. `stem` is the path of that socket and of its record, less their endings.
void keep(const std::string& stem);

}  // namespace berth::step
