#pragma once

#include "buildtools/delta/coding/byte_model.hpp"

namespace berth::delta {

// Predicts which copied bytes differ, and by how much. Edits come in families: every line number in a source file grows
// by the same amount, every use of a field gets the same new offset.
class EditModel {
 public:
  // The counts are how many of each it will see.
  EditModel(View old, size_t flags, size_t edits);

  // `from` is the byte's position in the old file.
  bool codeIsEdit(Coder& coder, bool isEdit, size_t from, const History& history);
  uint8_t codeDifference(Coder& coder, uint8_t difference, size_t from, const History& history);

  // Both say what became of the bytes.
  void pass(uint8_t oldByte, uint8_t newByte);
  void skip(size_t count);

 private:
  [[nodiscard]] uint64_t ahead(size_t from) const;

  View old_;
  uint64_t pattern_ = 0;  // a bit for each of the latest bytes that was edited
  size_t run_ = 0;        // of unchanged bytes
  size_t lastRun_ = 0;
  // An edit is taken for the low byte of a number, and those right after it for its higher ones.
  uint32_t change_ = 0;
  std::array<uint32_t, 2> earlierChanges_{};
  int changeBytes_ = 4;
  int carry_ = 0;
  std::array<Counter, 12> byNearness_;
  FlagPredictor<7> flags_;
  BytePredictor<7, 2> differences_;
};

}  // namespace berth::delta
