#include "buildtools/delta/delta.hpp"

#include "tests/fuzz/fuzzer.hpp"

// The input is an old file, a marker, and a delta.
void fuzz(const std::string& input) {
  const size_t marker = input.find("<<>>");
  if (marker != std::string::npos) {
    berth::delta::applyDelta(input.substr(0, marker), input.substr(marker + 4), 1 << 16);
  }
}
