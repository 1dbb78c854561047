#include "buildtools/delta/coding/edit_model.hpp"

namespace berth::delta {

EditModel::EditModel(View old, size_t flags, size_t edits)
    : old_(old), flags_(flags, 3 * History::kKinds), differences_(edits, 2 * History::kKinds) {
  // An edit is likeliest right after another.
  for (size_t i = 0; i < byNearness_.size(); ++i) {
    byNearness_.at(i).bits = static_cast<int16_t>((8 * ((2400 >> (i == 0 ? 0 : 1 + (2 * i / 3))) - 4096)) | 7);
  }
}

uint64_t EditModel::ahead(size_t from) const {
  return from + 8 <= old_.size() ? load<uint64_t>(old_, from) : old_[from];
}

bool EditModel::codeIsEdit(Coder& coder, bool isEdit, size_t from, const History& history) {
  const uint64_t coming = ahead(from);
  const uint64_t place = (uint64_t{history.state} * 4) + static_cast<uint64_t>(history.texture);
  const uint64_t current = (uint64_t{history.instruction} << 10) | place;
  const auto nearness = static_cast<uint64_t>(std::bit_width(run_));
  const uint64_t carry = run_ == 0 ? static_cast<uint64_t>(carry_ + 2) : 0;
  const bool isCode = history.texture == Texture::kCode;
  return flags_.code(coder, isEdit,
                     {combine(place, (nearness * 4) + carry),
                      combine(current, (coming & 0xFF) + (carry << 8) + (isCode ? 0 : history.last(1) << 12)),
                      combine(combine(history.last(2), place), coming & 0xFFFF), combine(coming >> 8, place),
                      isCode ? combine(combine(current, history.previous), carry)
                             : combine(pattern_ & 0x80008080808B, (from % 8) + (place << 3)),
                      combine(pattern_ & 0xFFF, (place * 2) + (run_ == lastRun_ ? 1 : 0)),
                      run_ < 3 && changeBytes_ < 4 ? combine(change_, (carry * 8) + static_cast<uint64_t>(changeBytes_))
                                                   : combine(history.last(5), 1)},
                     byNearness_.at(std::min<size_t>(nearness, 11)),
                     (3 * history.kind()) + (run_ == 0 ? 0 : 1) + (run_ < 16 ? 0 : 1));
}

// The carry from the byte below is taken out, so that a family's edits are all the same.
uint8_t EditModel::codeDifference(Coder& coder, uint8_t difference, size_t from, const History& history) {
  const bool continues = run_ == 0 && changeBytes_ < 4;
  const int carry = continues ? carry_ : 0;
  const int shift = continues ? 8 * changeBytes_ : 0;
  const uint64_t sofar = continues ? combine(change_, static_cast<uint64_t>(shift)) : 0;
  const uint32_t last = continues ? earlierChanges_[0] : change_;
  const uint32_t beforeLast = earlierChanges_.at(continues ? 1 : 0);
  const uint64_t coming = ahead(from);
  const uint64_t place = (uint64_t{history.state} * 4) + static_cast<uint64_t>(history.texture);
  const size_t kind = 1 + (2 * history.kind()) + (continues ? 1 : 0);
  const uint8_t coded =
      differences_.code(&coder, static_cast<uint8_t>(difference - carry),
                        {combine(place, continues ? 1 + (change_ >> (shift - 1) & 1) : 0),
                         combine(sofar, (uint64_t{history.instruction} << 10) | place), combine(sofar, coming & 0xFFFF),
                         combine(sofar + 1, combine(history.last(2), coming & 0xFF)), combine(coming >> 16, sofar),
                         combine(combine(last, sofar), place),
                         combine(combine(combine(last, beforeLast), sofar), std::min<size_t>(run_, 64))},
                        {Hint{static_cast<uint8_t>(last >> shift), kind + (last == beforeLast ? 32 : 0)},
                         Hint{static_cast<uint8_t>(beforeLast >> shift), kind}},
                        kind - 1);
  return static_cast<uint8_t>(coded + carry);
}

void EditModel::pass(uint8_t oldByte, uint8_t newByte) {
  const bool isEdit = oldByte != newByte;
  if (isEdit && (run_ > 0 || changeBytes_ == 4)) {
    earlierChanges_ = {change_, change_ != earlierChanges_[0] ? earlierChanges_[0] : earlierChanges_[1]};
    change_ = 0;
    changeBytes_ = 0;
    carry_ = 0;
    lastRun_ = run_;
  }
  if (isEdit) {
    // Each byte of a change is signed, so a small one of either sign has zeros above it.
    const auto digit = static_cast<int8_t>(newByte - oldByte - carry_);
    change_ |= uint32_t{static_cast<uint8_t>(digit)} << (8 * changeBytes_++);
    carry_ = (oldByte + digit + carry_) >> 8;
  }
  pattern_ = (pattern_ << 1) | (isEdit ? 1 : 0);
  run_ = isEdit ? 0 : run_ + 1;
}

void EditModel::skip(size_t count) {
  pattern_ = count < 64 ? pattern_ << count : 0;
  run_ += count;
}

}  // namespace berth::delta
