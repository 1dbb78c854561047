#pragma once

#include "buildtools/delta/coding/content.hpp"

namespace berth::delta {

// How much work the models do for one delta. The maker chooses it so that applying stays fast, and sends it.
struct Effort {
  bool modelsLiterals = true;
  bool modelsEdits = true;
  // Each is a small number, with 0 for none.
  uint64_t volume = 0;
  uint64_t watch = 0;
  uint64_t study = 0;
  uint64_t index = 0;

  static Effort affordable(const Content& content);

  void code(Coder& coder);

  // At least as many as there are edits and modelled literals.
  [[nodiscard]] size_t modelledBytes() const { return size_t{1} << volume >> 1; }
  // After an edit, how many bytes get a flag each.
  [[nodiscard]] size_t watchedBytes() const { return size_t{8} << watch; }
  // How much of the old file the byte model learns from.
  [[nodiscard]] size_t studyBytes() const { return study == 0 ? 0 : (2 + (study % 2)) << (8 + (study / 2)); }
  // Every how many bytes the old file's phrases are noted.
  [[nodiscard]] size_t indexStride() const { return size_t{1} << index >> 1; }
};

}  // namespace berth::delta
