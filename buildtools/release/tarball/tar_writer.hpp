#pragma once

#include <exception>
#include <memory>
#include <string>

#include "buildtools/release/source/tree.hpp"
#include "buildtools/release/tarball/compression.hpp"

struct archive;

namespace berth::release {

// Writes entries below one top folder, owned by root, with one time and git archive's modes.
class TarWriter {
 public:
  TarWriter(Compressor& output, std::string topFolder, int64_t time);
  TarWriter(const TarWriter&) = delete;
  TarWriter& operator=(const TarWriter&) = delete;
  ~TarWriter();

  void add(const Entry& entry, const Content& content);
  void finish();

 private:
  void check(int64_t result) const;

  Compressor& output_;
  std::string topFolder_;
  int64_t time_;
  bool isAbandoned_ = false;
  std::exception_ptr outputFailure_;
  std::unique_ptr<archive, int (*)(archive*)> writer_;
};

}  // namespace berth::release
