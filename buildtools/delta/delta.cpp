#include "buildtools/delta/delta.hpp"

#include <libdeflate.h>

#include <tuple>

#include "buildtools/delta/coding/compressors.hpp"
#include "buildtools/delta/coding/content.hpp"
#include "buildtools/delta/coding/script.hpp"
#include "buildtools/delta/elf/normal_form.hpp"
#include "buildtools/delta/elf/prediction.hpp"
#include "buildtools/delta/fields.hpp"
#include "buildtools/delta/gzip/opened.hpp"

namespace berth::delta {
namespace {

// The first byte of format 1, with its flags. A later format has 0xBF there, and then its number.
constexpr uint8_t kFormat1 = 0xB0;
constexpr uint8_t kLaterFormat = 0xBF;
constexpr size_t kHeaderSize = 5;

enum Flag : uint8_t { kZstd = 1, kProgram = 2, kHasPacked = 4, kGzip = 8 };

struct Body {
  unsigned flags = 0;
  std::string bytes;
};

uint32_t checksum(View bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

std::optional<Program> programIn(View file) {
  std::optional<Layout> layout = Layout::read(file);
  return layout ? std::optional(Program{file, *std::move(layout)}) : std::nullopt;
}

std::vector<Region> regionsOf(const Layout& layout) {
  std::vector<Region> regions = {{0, Texture::kTable}, {layout.header.e_shoff, Texture::kTable}};
  for (const Section& section : layout.sections) {
    Texture texture = section.type == SHT_STRTAB || (section.type == SHT_PROGBITS && (section.flags & SHF_WRITE) == 0)
                          ? Texture::kData
                          : Texture::kTable;
    texture = section.isCode() ? Texture::kCode : texture;
    texture = section.name == ".eh_frame" || section.name == ".gcc_except_table" ? Texture::kFrames : texture;
    if (section.size > 0) {
      regions.push_back({section.offset, texture});
    }
  }
  std::ranges::sort(regions, {}, &Region::start);
  return regions;
}

// What the coder carries, in either direction.
struct Script {
  Alignment alignment;
  Moves moves;
  Stamps stamps;
  std::string packed;
  bool shunsModels = false;

  void code(Coder& coder, View old, const std::optional<Program>& program, View wanted, Bytes output) {
    codeAlignment(coder, old.size(), wanted.size(), alignment);
    std::string predicted;
    if (program) {
      codeStamps(coder, stampsOf(old, program->layout), stamps);
      codeMoves(coder, program->layout, alignment, moves);
      predicted = program->normalForm();
      retarget(bytesOf(predicted), *program, AddressMap(program->layout, alignment, moves));
    }
    const std::vector<Region> regions = program ? regionsOf(program->layout) : std::vector<Region>(1);
    codeContent(coder, {program ? viewOf(predicted) : old, wanted, output, alignment, regions, shunsModels}, packed);
  }
};

Body writeScript(Script script, View old, const std::optional<Program>& program, View wanted) {
  Body body{program ? unsigned{kProgram} : 0U};
  Coder coder;
  size_t size = wanted.size();
  codeSize(coder, old.size(), size, size);
  script.code(coder, old, program, wanted, {});
  if (!script.packed.empty()) {
    body.flags |= kHasPacked;
    appendSized(body.bytes, script.packed);
  }
  body.bytes += coder.finish();
  return body;
}

Body alignedBody(View old, View wanted) {
  const std::optional<Program> before = programIn(old);
  const std::optional<Program> after = programIn(wanted);
  bool comesBack = false;
  Script script;
  std::string normalForm;
  if (before && after) {
    normalForm = after->normalForm();
    script.stamps = stampsOf(wanted, after->layout);
    // An odd file may not come back from its normal form.
    std::string restored = copyOf(normalForm);
    if (const std::optional<Layout> layout = Layout::read(viewOf(restored))) {
      denormalize(bytesOf(restored), *layout, script.stamps);
      comesBack = restored == textOf(wanted);
    }
  }
  if (before && after && comesBack) {
    std::tie(script.alignment, script.moves) = alignPrograms(*before, *after, viewOf(normalForm));
    return writeScript(std::move(script), old, before, viewOf(normalForm));
  }
  script.alignment = align(old, wanted);
  const size_t literals = countLiterals(script.alignment, wanted.size());
  const Alignment straight = bridged(script.alignment);
  Body body = writeScript(std::move(script), old, std::nullopt, wanted);
  if (literals > 64 && literals < wanted.size() / (wanted.size() < kLargeSize ? 4 : 64)) {
    const auto improves = [&](Script other) {
      Body result = writeScript(std::move(other), old, std::nullopt, wanted);
      const bool isSmaller = result.bytes.size() < body.bytes.size();
      if (isSmaller) {
        body = std::move(result);
      }
      return isSmaller;
    };
    // Where cheap edits gain, a stock compressor may find longer patterns in them than the models do.
    if (improves({align(old, wanted, Edits::kCheap)})) {
      improves({.alignment = straight, .shunsModels = true});
    }
  }
  return body;
}

std::string applyAligned(View old, View body, unsigned flags, size_t sizeLimit) {
  const std::optional<Program> program = (flags & kProgram) != 0 ? programIn(old) : std::nullopt;
  Script script{.packed = std::string(textOf((flags & kHasPacked) != 0 ? takeSized(body) : View()))};
  Coder coder(body);
  size_t size = 0;
  codeSize(coder, old.size(), sizeLimit, size);
  auto result = zeroed<std::string>(size);
  script.code(coder, old, program, viewOf(result), bytesOf(result));
  coder.requireEnd();
  if (program) {
    // If the headers are damaged, the checksum tells.
    if (const std::optional<Layout> layout = Layout::read(viewOf(result))) {
      denormalize(bytesOf(result), *layout, script.stamps);
    }
  }
  return result;
}

std::string applyZstd(View old, View body, size_t sizeLimit) {
  const uint64_t size = takeNumber(body);
  requireSound(size <= sizeLimit);
  auto result = zeroed<std::string>(size);
  decompressAgainst(old, body, bytesOf(result));
  return result;
}

Body zstdBody(View old, View wanted, int level) {
  Body body{kZstd};
  appendNumber(body.bytes, wanted.size());
  body.bytes += compressAgainst(old, wanted, level);
  return body;
}

// zstd wins where the new file repeats itself, or is made of small scraps of the old. Its best level is slow, so a
// quick one goes first to see whether it has a chance.
Body bestBody(View old, View wanted) {
  constexpr size_t kNotWorthIt = 48;
  Body best = alignedBody(old, wanted);
  const size_t aligned = best.bytes.size();
  const bool isLarge = wanted.size() >= kLargeSize;
  // The models seldom lose, and in a large file zstd pays for every block, however little has changed.
  const bool isRewritten = (best.flags & (kHasPacked | kProgram)) == kHasPacked && aligned > wanted.size() / 200;
  const size_t inTheRace = 64 + (isLarge ? aligned * (isRewritten ? 2 : 1) : 3 * aligned);
  // It is also read faster than packed streams are.
  size_t toBeat = aligned + (isLarge && (best.flags & kHasPacked) != 0 ? aligned / 32 : 0);
  for (const int level : {3, 19}) {
    Body body = aligned > kNotWorthIt ? zstdBody(old, wanted, level) : Body();
    const size_t size = body.bytes.size();
    if (size > 0 && size < toBeat) {
      toBeat = size;
      best = std::move(body);
    }
    if (size > inTheRace || (isLarge && size < wanted.size() / 200) || size > wanted.size() - (wanted.size() / 64)) {
      break;
    }
  }
  return best;
}

// Nothing unless the new file comes back from its opened form.
std::optional<Body> gzipBody(View old, View wanted) {
  const std::optional<std::string> after = wanted.size() < kLargeSize ? openGzip(wanted) : std::nullopt;
  const std::optional<std::string> before = after ? openGzip(old) : std::nullopt;
  try {
    if (!before || !after || closeGzip(viewOf(*after)) != textOf(wanted)) {
      return std::nullopt;
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  Body body = bestBody(viewOf(*before), viewOf(*after));
  body.flags |= kGzip;
  return body;
}

std::string applyBody(View old, View body, unsigned flags, size_t sizeLimit) {
  if ((flags & kGzip) != 0) {
    const std::string opened = openGzip(old).value_or("");
    std::string result = closeGzip(viewOf(applyBody(viewOf(opened), body, flags ^ kGzip, kOpenedLimit)));
    requireSound(result.size() <= sizeLimit);
    return result;
  }
  return (flags & kZstd) != 0 ? applyZstd(old, body, sizeLimit) : applyAligned(old, body, flags, sizeLimit);
}

void requireWithinLimit(size_t size) {
  if (size > kSizeLimit) {
    throw Error("a file is over the limit of 2 GiB for a delta");
  }
}

std::string finish(Body body, std::string_view old, std::string_view wanted) {
  std::string delta(kHeaderSize, static_cast<char>(kFormat1 | body.flags));
  store(bytesOf(delta), 1, checksum(viewOf(wanted)));
  delta += std::exchange(body.bytes, {});
  if (applyDelta(old, delta) != wanted) {
    throw Error("the delta does not give the new file; this is a fault in Berth");
  }
  return delta;
}

}  // namespace

std::string makeDelta(std::string_view old, std::string_view wanted) {
  requireWithinLimit(std::max(old.size(), wanted.size()));
  Body body = bestBody(viewOf(old), viewOf(wanted));
  if (std::optional<Body> opened = gzipBody(viewOf(old), viewOf(wanted));
      opened && opened->bytes.size() < body.bytes.size()) {
    body = *std::move(opened);
  }
  return finish(std::move(body), old, wanted);
}

std::string packWhole(std::string_view wanted) {
  requireWithinLimit(wanted.size());
  return finish(zstdBody({}, viewOf(wanted), 12), {}, wanted);
}

std::string applyDelta(std::string_view old, std::string_view delta, size_t sizeLimit) {
  View body = viewOf(delta);
  if (body.empty() || (body[0] & 0xF0) != kFormat1) {
    throw Error("this is not a delta; make one with `berth-build delta`");
  }
  const View header = takeBytes(body, kHeaderSize);
  if (header[0] == kLaterFormat) {
    throw Error("the delta has format {}, and this program reads format 1; upgrade Berth", header[1]);
  }
  requireWithinLimit(old.size());
  std::string result = applyBody(viewOf(old), body, header[0], std::min(sizeLimit, kSizeLimit));
  requireSound(checksum(viewOf(result)) == load<uint32_t>(header, 1));
  return result;
}

}  // namespace berth::delta
