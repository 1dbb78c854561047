#include "buildtools/delta/elf/normal_form.hpp"

#include <algorithm>
#include <array>

#include "buildtools/delta/elf/walks.hpp"
#include "common/text.hpp"

namespace berth::delta {
namespace {

// Each step goes either way.
struct Image {
  Bytes file;
  const Layout& layout;
  bool forward;

  template <typename Field>
  void add(size_t position, uint64_t amount) const {
    addTo<Field>(file, position, forward ? amount : -amount);
  }
};

struct Extent {
  size_t offset = 0;
  size_t size = 0;
};

// Each stamp is at the end of its section. The build id follows a note's header and the name "GNU".
std::array<Extent, 3> stampExtents(const Layout& layout) {
  const auto tail = [](const Section* section, size_t size) {
    return section != nullptr && size < std::min(section->size, kStampLimit + 1) ? Extent{section->end() - size, size}
                                                                                 : Extent();
  };
  const Section* note = layout.named(".note.gnu.build-id");
  return {tail(note, note != nullptr ? note->size - 16 : 0), tail(layout.named(".gnu_debuglink"), 4),
          tail(layout.named(".gnu_debugaltlink"), 20)};
}

// Debian names the debug file after the build id, less its first byte. That name and zeros trade places.
void debugFileName(const Image& image) {
  const Extent id = stampExtents(image.layout)[0];
  const Section* link = image.layout.named(".gnu_debuglink");
  if (id.size == 0 || link == nullptr || link->size < (2 * id.size) + 4) {
    return;
  }
  const std::string derived = toHex(textOf(image.file.subspan(id.offset + 1, id.size - 1)));
  const std::string zeros(derived.size(), '\0');
  const Bytes name = image.file.subspan(link->offset, derived.size());
  if (textOf(name) == derived || textOf(name) == zeros) {
    std::ranges::copy(viewOf(textOf(name) == derived ? zeros : derived), name.begin());
  }
}

// .eh_frame_hdr ends in a sorted table of the frames.
void frameIndex(const Image& image) {
  constexpr size_t kHeaderSize = 12;
  const Section* index = image.layout.named(".eh_frame_hdr");
  const Section* frames = image.layout.named(".eh_frame");
  if (index == nullptr || frames == nullptr) {
    return;
  }
  std::vector<std::pair<uint64_t, uint64_t>> entries;
  forEachFrame(image.file, *frames, [&](const Frame& frame) {
    entries.emplace_back(relativeTarget(image.file, *frames, frame.function()), frames->addressOf(frame.start));
  });
  if (index->size < kHeaderSize + (8 * entries.size())) {
    return;
  }
  std::ranges::sort(entries);
  image.add<uint32_t>(index->offset + 4, index->address - frames->address);
  image.add<uint32_t>(index->offset + 8, -entries.size());
  size_t position = index->offset + kHeaderSize;
  for (const auto& [function, frame] : entries) {
    image.add<uint32_t>(position, index->address - function);
    image.add<uint32_t>(position + 4, index->address - frame);
    position += 8;
  }
}

void frames(const Image& image) {
  if (const Section* section = image.layout.named(".eh_frame")) {
    forEachFrame(image.file, *section, [&](const Frame& frame) {
      // From a distance back to an offset in the section, plus one because zero marks a parent.
      const auto parent = load<uint32_t>(image.file, frame.parent());
      store(image.file, frame.parent(), static_cast<uint32_t>(frame.parent() - section->offset + 1 - parent));
      image.add<uint32_t>(frame.function(), section->addressOf(frame.function()));
      if (frame.hasHandlers(image.file)) {
        image.add<uint32_t>(frame.handlers(), section->addressOf(frame.handlers()));
      }
    });
  }
}

// .gnu.hash follows from the names of the dynamic symbols: a header, a Bloom filter, buckets, then chains.
void symbolHashes(const Image& image) {
  const Section* table = image.layout.named(".gnu.hash");
  const Section* symbols = table != nullptr ? image.layout.linkedFrom(*table) : nullptr;
  const Section* names = symbols != nullptr ? image.layout.linkedFrom(*symbols) : nullptr;
  if (names == nullptr || table->size < 16) {
    return;
  }
  const auto [buckets, first, words, shift] = load<std::array<uint32_t, 4>>(image.file, table->offset);
  const size_t count = symbols->size / sizeof(Elf64_Sym);
  const size_t bucketsAt = 2 * size_t{words};
  const size_t chainsAt = bucketsAt + buckets;
  if (buckets == 0 || words == 0 || shift > 31 || first > count ||
      table->size != 16 + (4 * (chainsAt + count - first))) {
    return;
  }
  std::vector<uint32_t> expected(chainsAt + count - first);
  size_t allowance = 2 * image.file.size();  // names can overlap
  for (size_t symbol = first; symbol < count; ++symbol) {
    uint32_t hash = 5381;
    size_t at = names->offset + load<uint32_t>(image.file, symbols->offset + (symbol * sizeof(Elf64_Sym)));
    for (; at < names->end() && image.file[at] != 0 && allowance > 0; ++at, --allowance) {
      hash = (hash * 33) + image.file[at];
    }
    for (const uint32_t bit : {hash % 64, (hash >> shift) % 64}) {
      expected[(size_t{2} * (hash / 64 % words)) + (bit / 32)] |= 1U << (bit % 32);
    }
    const size_t chain = chainsAt + symbol - first;
    expected[chain] = hash | 1;  // the last of its bucket, so far
    if (uint32_t& bucket = expected[bucketsAt + (hash % buckets)]; bucket == 0) {
      bucket = static_cast<uint32_t>(symbol);
    } else {
      expected[chain - 1] &= ~1U;
    }
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    image.add<uint32_t>(table->offset + 16 + (4 * i), -uint64_t{expected[i]});
  }
}

// A relocation's place becomes the step from the one before. Its addend is usually in that place as well, and a
// function's slot starts out pointing into its own linkage entry.
void relocations(const Image& image) {
  const Section* linkage = image.layout.named(".plt");
  for (const Section& section : image.layout.sections) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) {
      continue;
    }
    uint64_t previous = 0;
    uint64_t entry = linkage != nullptr ? linkage->address : 0;
    forEachRecord<Elf64_Rela>(image.file, section, [&](size_t position, const Elf64_Rela& relocation) {
      const uint64_t place = relocation.r_offset + (image.forward ? 0 : previous);
      image.add<uint64_t>(position, -previous);
      previous = place;
      const std::optional<size_t> slot = image.layout.slotAt(place);
      if (slot && ELF64_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE) {
        image.add<uint64_t>(position + offsetof(Elf64_Rela, r_addend), -load<uint64_t>(image.file, *slot));
      } else if (slot && ELF64_R_TYPE(relocation.r_info) == R_X86_64_JUMP_SLOT) {
        image.add<uint64_t>(*slot, -entry);
      }
      entry += 16;
    });
  }
}

// Each entry of 16 bytes becomes its difference from the one before, which is constant.
void linkageTable(const Image& image, const Section& section) {
  const size_t count = section.size - std::min<size_t>(section.size, 32);
  const bool marked = count > 0 && image.file[section.offset + 16] == 0xF3;  // starts with endbr64
  for (size_t done = 0; done + 16 <= count; done += 16) {
    const size_t entry = section.offset + 32 + (image.forward ? (count / 16 * 16) - 16 - done : done);
    for (const size_t field : marked ? std::array<size_t, 3>{0, 5, 10} : std::array<size_t, 3>{2, 7, 12}) {
      image.add<uint32_t>(entry + field, -uint64_t{load<uint32_t>(image.file, entry - 16 + field)});
    }
  }
}

// Jumps stay relative: most are local, and so are the same wherever their function lies.
void code(const Image& image) {
  for (const Section& section : image.layout.sections) {
    if (isLinkageTable(section)) {
      linkageTable(image, section);
    } else if (section.isCode()) {
      forEachOperand(image.file, section, [&](Role role, size_t position, size_t end) {
        if (role == Role::kCall || role == Role::kRipRelative) {
          image.add<uint32_t>(position, section.addressOf(end));
        }
      });
    }
  }
}

// A step reads only what the later ones change.
constexpr std::array kSteps = {debugFileName, frameIndex, frames, symbolHashes, relocations, code};

}  // namespace

Stamps stampsOf(View file, const Layout& layout) {
  Stamps stamps;
  std::ranges::transform(stampExtents(layout), stamps.begin(),
                         [&](const Extent& extent) { return textOf(file.subspan(extent.offset, extent.size)); });
  return stamps;
}

void normalize(Bytes file, const Layout& layout) {
  for (const auto step : kSteps) {
    step({file, layout, true});
  }
  for (const Extent& extent : stampExtents(layout)) {
    std::ranges::fill(file.subspan(extent.offset, extent.size), 0);
  }
}

void denormalize(Bytes file, const Layout& layout, const Stamps& stamps) {
  const auto* stamp = stamps.begin();
  for (const Extent& extent : stampExtents(layout)) {
    requireSound(extent.size == stamp->size());
    std::ranges::copy(viewOf(*stamp++), file.subspan(extent.offset).begin());
  }
  std::ranges::for_each(kSteps.rbegin(), kSteps.rend(), [&](const auto step) { step({file, layout, false}); });
}

}  // namespace berth::delta
