#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "common/error.hpp"

// Each fuzzer defines this. An Error is a proper refusal; any other exception, and any broken promise, is a finding.
void fuzz(const std::string& input);

inline void promise(bool kept) {
  if (!kept) {
    std::abort();
  }
}

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): one for each program, named by libFuzzer
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const berth::Error&) {
    return 0;
  }
  return 0;
}
