#include "buildtools/delta/coding/content.hpp"

#include "buildtools/delta/coding/edit_model.hpp"
#include "buildtools/delta/coding/effort.hpp"
#include "buildtools/delta/coding/packed.hpp"
#include "common/interrupt.hpp"

namespace berth::delta {
namespace {

constexpr size_t kLessonSize = 128;

// Walks the new file from start to end.
class ModelledContent {
 public:
  ModelledContent(Coder& coder, const Content& content, const Effort& effort)
      : coder_(coder),
        content_(content),
        effort_(effort),
        studied_((content.old.size() / kLessonSize) + 1),
        lessonsLeft_(effort.studyBytes() / kLessonSize),
        bytes_(content.old, content.wanted, effort.modelledBytes() + effort.studyBytes()),
        edits_(content.old, std::min(effort.modelledBytes() * 16, content.wanted.size()), effort.modelledBytes()) {
    for (int index = 0; index < 16; ++index) {
      skips_.emplace_back((index / 2 * 2) - 1, 2000);
    }
    if (const size_t stride = effort.indexStride(); stride > 0) {
      bytes_.indexOld(0, content.old.size(), stride);
    }
  }

  void run() {
    size_t position = 0;
    for (const Copy& copy : content_.alignment) {
      codeLiterals(position, copy.to);
      codeCopy(copy);
      position = copy.to + copy.length;
      lastEnd_ = copy.from + copy.length;
      mainEnd_ = copy.length >= kMainLineLength ? lastEnd_ : mainEnd_;
    }
    codeLiterals(position, content_.wanted.size());
  }

 private:
  [[nodiscard]] Texture textureAt(size_t from) const {
    return (std::ranges::upper_bound(content_.regions, from, {}, &Region::start) - 1)->texture;
  }

  void moveTo(size_t position, Texture texture) {
    if (position != historyEnd_ || texture != history_.texture) {
      history_ = History::at(content_.wanted, position, texture);
      historyEnd_ = position;
    }
  }

  void put(size_t position, uint8_t byte) {
    if (coder_.isReading()) {
      content_.output[position] = byte;
    }
    history_.add(byte);
    ++historyEnd_;
  }

  // New code is most like the code that it replaces, and then like its neighbours.
  void studyAround(size_t from, size_t bytes) {
    credit_ += bytes * effort_.studyBytes() / std::max<size_t>(effort_.modelledBytes(), 1);
    const size_t centre = from / kLessonSize;
    std::vector<size_t> lessons;
    for (size_t step = 0; credit_ >= kLessonSize && lessonsLeft_ > 0 && step < 64 + (4 * lessons.size()); ++step) {
      // Two ahead for each one behind.
      const size_t lesson = step % 3 == 2 ? centre - 1 - (step / 3) : centre + step - (step / 3);
      if (lesson < studied_.size() && !studied_[lesson]) {
        studied_[lesson] = true;
        lessons.push_back(lesson);
        credit_ -= kLessonSize;
        --lessonsLeft_;
      }
    }
    std::ranges::sort(lessons);
    for (const size_t lesson : lessons) {
      const size_t start = lesson * kLessonSize;
      bytes_.study(start, std::min(start + kLessonSize, content_.old.size()), textureAt(start));
    }
  }

  void codeLiterals(size_t start, size_t end) {
    if (start == end || !effort_.modelsLiterals) {
      return;
    }
    studyAround(mainEnd_, end - start);
    moveTo(start, textureAt(mainEnd_));
    for (size_t position = start; position < end; ++position) {
      const size_t from = lastEnd_ + (position - start);
      const uint8_t replaced = from < content_.old.size() ? content_.old[from] : 0;
      put(position, bytes_.code(coder_, content_.wanted[position], position, history_, replaced, false));
    }
    edits_.skip(end - start);
  }

  // Bytes near the last edit are coded one by one. Past that, the distance to the next edit is.
  void codeCopy(const Copy& copy) {
    const View source = content_.old.subspan(copy.from, copy.length);
    for (size_t done = 0, watched = 0; done < copy.length; ++done) {
      bool isEdit = watched == 0;
      if (watched == 0) {
        done += codeSkip(copy, done);
        if (done == copy.length) {
          return;
        }
        moveTo(copy.to + done, textureAt(copy.from + done));
      }
      const size_t position = copy.to + done;
      uint8_t byte = content_.wanted[position];
      isEdit = isEdit || edits_.codeIsEdit(coder_, byte != source[done], copy.from + done, history_);
      byte = isEdit ? codeEdit(byte, position, copy.from + done) : source[done];
      watched = isEdit ? effort_.watchedBytes() : watched - 1;
      edits_.pass(source[done], byte);
      put(position, byte);
    }
  }

  size_t codeSkip(const Copy& copy, size_t done) {
    throwIfInterrupted();
    const View source = content_.old.subspan(copy.from + done, copy.length - done);
    size_t count = coder_.isReading() ? 0 : commonLength(source, content_.wanted.subspan(copy.to + done));
    const size_t size = std::min<size_t>(std::bit_width(source.size()), 15);
    if (isClean_.at((2 * size) + (done == 0 ? 1 : 0)).code(coder_, count == source.size())) {
      count = source.size();
    } else {
      count = skips_.at((size / 2 * 2) + (done == 0 ? 1 : 0)).code(coder_, count, source.size() - 1);
      requireSound(count < source.size());
    }
    if (coder_.isReading()) {
      std::ranges::copy(source.first(count), content_.output.subspan(copy.to + done).begin());
    }
    edits_.skip(count);
    return count;
  }

  // A changed operand is a number that grew. A changed opcode is another instruction.
  uint8_t codeEdit(uint8_t byte, size_t position, size_t from) {
    const uint8_t replaced = content_.old[from];
    if (history_.texture == Texture::kCode && history_.role < Role::kOperand) {
      studyAround(from, 1);
      return bytes_.code(coder_, byte, position, history_, replaced, true);
    }
    return static_cast<uint8_t>(replaced +
                                edits_.codeDifference(coder_, static_cast<uint8_t>(byte - replaced), from, history_));
  }

  Coder& coder_;
  const Content& content_;
  const Effort& effort_;
  size_t lastEnd_ = 0;  // in the old file, of the last copy
  size_t mainEnd_ = 0;
  History history_;
  size_t historyEnd_ = 0;

  std::vector<bool> studied_;
  size_t lessonsLeft_;
  size_t credit_ = 0;

  ByteModel bytes_;
  EditModel edits_;
  std::array<Choice, 32> isClean_;
  std::vector<NumberModel> skips_;  // by the size of what is left of the copy
};

}  // namespace

void codeContent(Coder& coder, const Content& content, std::string& packed) {
  Effort effort = coder.isReading() ? Effort() : Effort::affordable(content);
  effort.code(coder);
  if (!effort.modelsLiterals) {
    if (coder.isReading()) {
      unpackContent(viewOf(packed), content, !effort.modelsEdits);
    } else {
      packed = packContent(content, !effort.modelsEdits);
    }
  }
  if (effort.modelsEdits) {
    ModelledContent(coder, content, effort).run();
  }
}

}  // namespace berth::delta
