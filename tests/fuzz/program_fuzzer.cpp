#include "buildtools/delta/delta.hpp"
#include "tests/fuzz/fuzzer.hpp"

// The input is an old file, a marker, and a new file. Any two files have a delta, however odd their headers are.
void fuzz(const std::string& input) {
  const size_t marker = input.find("<<>>");
  if (marker != std::string::npos) {
    try {
      berth::delta::makeDelta(input.substr(0, marker), input.substr(marker + 4));
    } catch (const berth::Error&) {
      promise(false);
    }
  }
}
