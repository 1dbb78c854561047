#include "buildtools/delta/elf/layout.hpp"

#include <algorithm>

namespace berth::delta {
namespace {

constexpr size_t kSectionLimit = 1024;
constexpr size_t kSegmentLimit = 64;
constexpr uint64_t kAddressLimit = uint64_t{1} << 32;

bool fits(View file, uint64_t offset, uint64_t size) { return offset <= file.size() && size <= file.size() - offset; }

bool isProgram(View file, const Elf64_Ehdr& header) {
  return textOf(file).starts_with("\177ELF\2\1") && header.e_machine == EM_X86_64 &&
         (header.e_type == ET_EXEC || header.e_type == ET_DYN) && header.e_phentsize == sizeof(Elf64_Phdr) &&
         header.e_shentsize == sizeof(Elf64_Shdr) && header.e_phnum <= kSegmentLimit &&
         header.e_shnum <= kSectionLimit && header.e_shstrndx < header.e_shnum &&
         fits(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) &&
         fits(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
}

}  // namespace

std::optional<Layout> Layout::read(View file) {
  Layout layout;
  if (file.size() < sizeof(Elf64_Ehdr)) {
    return std::nullopt;
  }
  layout.header = load<Elf64_Ehdr>(file, 0);
  if (!isProgram(file, layout.header) || !layout.readSections(file)) {
    return std::nullopt;
  }
  for (size_t i = 0; i < layout.header.e_phnum; ++i) {
    const auto segment = load<Elf64_Phdr>(file, layout.header.e_phoff + (i * sizeof(Elf64_Phdr)));
    if (segment.p_type != PT_LOAD) {
      continue;
    }
    if (segment.p_vaddr < layout.highest || segment.p_vaddr >= kAddressLimit || segment.p_memsz >= kAddressLimit ||
        segment.p_filesz > segment.p_memsz || !fits(file, segment.p_offset, segment.p_filesz)) {
      return std::nullopt;
    }
    layout.loads.push_back(segment);
    layout.lowest = layout.loads.front().p_vaddr;
    layout.highest = segment.p_vaddr + segment.p_memsz;
  }
  return layout.loads.empty() ? std::nullopt : std::optional(std::move(layout));
}

bool Layout::readSections(View file) {
  const auto headerAt = [&](size_t i) { return load<Elf64_Shdr>(file, header.e_shoff + (i * sizeof(Elf64_Shdr))); };
  const Elf64_Shdr names = headerAt(header.e_shstrndx);
  if (names.sh_type != SHT_STRTAB || !fits(file, names.sh_offset, names.sh_size)) {
    return false;
  }
  std::vector<std::pair<size_t, size_t>> extents = {{0, sizeof header},
                                                    {header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)},
                                                    {header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)}};
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr raw = headerAt(i);
    const bool isEmpty = raw.sh_type == SHT_NOBITS || raw.sh_type == SHT_NULL || raw.sh_size == 0;
    if (raw.sh_name > names.sh_size || (!isEmpty && !fits(file, raw.sh_offset, raw.sh_size))) {
      return false;
    }
    const std::string_view name = textOf(file.subspan(names.sh_offset, names.sh_size)).substr(raw.sh_name, 32);
    sections.push_back({std::string(name.substr(0, name.find('\0'))), raw.sh_type, raw.sh_link, raw.sh_flags,
                        raw.sh_addr, isEmpty ? 0 : raw.sh_offset, isEmpty ? 0 : raw.sh_size});
    if (!isEmpty) {
      extents.emplace_back(raw.sh_offset, raw.sh_size);
    }
    if (!isEmpty && (raw.sh_flags & SHF_ALLOC) != 0) {
      byAddress_.push_back(i);
    }
  }
  std::ranges::sort(byAddress_, {}, [&](size_t i) { return std::pair(sections[i].address, i); });
  std::ranges::sort(extents);
  return std::ranges::adjacent_find(extents, [](const auto& left, const auto& right) {
           return left.first + left.second > right.first;
         }) == extents.end();
}

const Section* Layout::named(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() || found->type == SHT_STRTAB ? nullptr : &*found;
}

const Section* Layout::linkedFrom(const Section& section) const {
  return section.link < sections.size() ? &sections[section.link] : nullptr;
}

const Section* Layout::holding(uint64_t address, size_t size) const {
  const auto above = std::ranges::upper_bound(byAddress_, address, {}, [&](size_t i) { return sections[i].address; });
  if (above == byAddress_.begin()) {
    return nullptr;
  }
  const Section& section = sections[*(above - 1)];
  return size <= section.size && address - section.address <= section.size - size ? &section : nullptr;
}

std::optional<size_t> Layout::slotAt(uint64_t address) const {
  const Section* section = holding(address, 8);
  if (section == nullptr || (section->flags & SHF_WRITE) == 0 || section->type == SHT_STRTAB) {
    return std::nullopt;
  }
  return section->offset + (address - section->address);
}

}  // namespace berth::delta
