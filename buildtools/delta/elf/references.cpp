#include "buildtools/delta/elf/references.hpp"

#include <algorithm>

#include "buildtools/delta/elf/walks.hpp"

namespace berth::delta {
namespace {

class Finder {
 public:
  Finder(View file, const Layout& layout, const ReferenceVisitor& visit)
      : file_(file), layout_(layout), visit_(visit), isFixed_(layout.header.e_type == ET_EXEC) {}

  void run() {
    inHeaders();
    for (const Section& section : layout_.sections) {
      const bool isLoaded = (section.flags & SHF_ALLOC) != 0;
      if (section.isCode()) {
        inCode(section);
      } else if (section.type == SHT_RELA && isLoaded) {
        inRelocations(section);
      } else if (section.type == SHT_RELR) {
        inPackedRelocations(section);
      } else if (section.type == SHT_SYMTAB || section.type == SHT_DYNSYM) {
        inSymbols(section);
      } else if (section.type == SHT_DYNAMIC) {
        inDynamic(section);
      } else if (section.type == SHT_GNU_verneed) {
        inNeededVersions(section);
      } else if (isFixed_ && isLoaded && !section.name.starts_with(".eh_frame") && section.name != ".got.plt" &&
                 (section.type == SHT_PROGBITS || (section.flags & SHF_WRITE) != 0)) {
        forEachRecord<uint64_t>(file_, section, [&](size_t position, uint64_t) { pointer(position); });
      }
    }
    inJumpTables();
  }

 private:
  [[nodiscard]] bool isAddress(uint64_t value) const { return value > layout_.lowest && value <= layout_.highest; }

  void pointer(size_t position) const {
    if (const auto value = load<uint64_t>(file_, position); isAddress(value)) {
      visit_({position, 8, value});
    }
  }

  // What follows the last byte may move another way.
  void size(size_t position, uint64_t start) const {
    if (const auto value = load<uint64_t>(file_, position); value > 0) {
      visit_({position, 8, start + value - 1, start});
    }
  }

  void offset(size_t position) const {
    visit_({position, 8, layout_.addressForOffset(load<uint64_t>(file_, position))});
  }

  void name(size_t position, const Section& owner) const {
    if (const Section* names = layout_.linkedFrom(owner)) {
      const uint64_t start = layout_.addressForOffset(names->offset);
      visit_({position, 4, start + load<uint32_t>(file_, position), start});
    }
  }

  void inHeaders() const {
    const Elf64_Ehdr& header = layout_.header;
    pointer(offsetof(Elf64_Ehdr, e_entry));
    offset(offsetof(Elf64_Ehdr, e_shoff));
    const Section segments{.offset = header.e_phoff, .size = header.e_phnum * sizeof(Elf64_Phdr)};
    forEachRecord<Elf64_Phdr>(file_, segments, [&](size_t position, const Elf64_Phdr& segment) {
      offset(position + offsetof(Elf64_Phdr, p_offset));
      pointer(position + offsetof(Elf64_Phdr, p_vaddr));
      pointer(position + offsetof(Elf64_Phdr, p_paddr));
      size(position + offsetof(Elf64_Phdr, p_filesz), segment.p_vaddr);
      size(position + offsetof(Elf64_Phdr, p_memsz), segment.p_vaddr);
    });
    const Section sections{.offset = header.e_shoff, .size = header.e_shnum * sizeof(Elf64_Shdr)};
    forEachRecord<Elf64_Shdr>(file_, sections, [&](size_t position, const Elf64_Shdr& section) {
      pointer(position + offsetof(Elf64_Shdr, sh_addr));
      offset(position + offsetof(Elf64_Shdr, sh_offset));
      size(position + offsetof(Elf64_Shdr, sh_size),
           section.sh_addr != 0 ? section.sh_addr : layout_.addressForOffset(section.sh_offset));
    });
  }

  void inCode(const Section& section) {
    if (isLinkageTable(section)) {
      return;
    }
    forEachOperand(file_, section, [&](Role role, size_t position, size_t end) {
      const uint64_t next = section.addressOf(end);
      if (role == Role::kShortJump) {
        visit_({position, 1, next + static_cast<uint64_t>(load<int8_t>(file_, position)), next - 1});
      } else if (role == Role::kAbsolute) {
        if (const auto value = load<uint32_t>(file_, position); isFixed_ && isAddress(value)) {
          visit_({position, 4, value});
        }
      } else {
        const uint64_t target = next + static_cast<uint64_t>(load<int32_t>(file_, position));
        // Data that was taken for code stays as it is.
        visit_(
            {position, 4, isAddress(target) ? target : next - 1, role == Role::kJump ? next - 1 : Reference::kNoBase});
        constexpr uint8_t kLea = 0x8D;
        if (role == Role::kRipRelative && file_[position - 2] == kLea && target % 4 == 0) {
          tables_.push_back(target);
        }
      }
    });
  }

  // A switch loads its table's address. The entries count from there, and lead into code.
  void inJumpTables() {
    std::ranges::sort(tables_);
    tables_.push_back(layout_.highest);
    for (size_t i = 0; i + 1 < tables_.size(); ++i) {
      const uint64_t table = tables_[i];
      const Section* section = layout_.holding(table, 4);
      if (section == nullptr || section->isCode() || (section->flags & SHF_WRITE) != 0) {
        continue;
      }
      for (size_t at = section->offset + (table - section->address);
           at + 4 <= section->end() && section->addressOf(at) < tables_[i + 1]; at += 4) {
        const uint64_t target = table + static_cast<uint64_t>(load<int32_t>(file_, at));
        if (const Section* code = layout_.holding(target, 1); code == nullptr || !code->isCode()) {
          break;
        }
        visit_({at, 4, target, table});
      }
    }
  }

  void inRelocations(const Section& section) const {
    const Section* symbols = layout_.linkedFrom(section);
    forEachRecord<Elf64_Rela>(file_, section, [&](size_t position, const Elf64_Rela& relocation) {
      const uint64_t type = ELF64_R_TYPE(relocation.r_info);
      const std::optional<size_t> slot = layout_.slotAt(relocation.r_offset);
      if (type == R_X86_64_RELATIVE && slot && load<uint64_t>(file_, *slot) != 0) {
        if (!isFixed_) {
          pointer(*slot);
        }
      } else if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE) {
        pointer(position + offsetof(Elf64_Rela, r_addend));
      } else if (symbols != nullptr) {
        visit_({position + offsetof(Elf64_Rela, r_info) + 4, 4,
                symbols->address + (ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym)), symbols->address,
                sizeof(Elf64_Sym)});
      }
    });
  }

  // An even entry is a slot's address. An odd one is a bitmap of the 63 slots that come next.
  void inPackedRelocations(const Section& section) const {
    uint64_t next = 0;
    size_t allowance = file_.size() / 8;  // slots could be named again and again
    forEachRecord<uint64_t>(file_, section, [&](size_t position, uint64_t entry) {
      const bool isBitmap = (entry & 1) != 0;
      if (!isBitmap) {
        pointer(position);
        next = entry;
      }
      for (uint64_t bits = isBitmap ? entry >> 1 : 1; bits != 0 && allowance > 0; bits &= bits - 1, --allowance) {
        if (const std::optional<size_t> slot =
                layout_.slotAt(next + (8 * static_cast<uint64_t>(std::countr_zero(bits))))) {
          pointer(*slot);
        }
      }
      next += isBitmap ? 8 * 63 : 8;
    });
  }

  void inSymbols(const Section& section) const {
    forEachRecord<Elf64_Sym>(file_, section, [&](size_t position, const Elf64_Sym& symbol) {
      name(position, section);
      if (isAddress(symbol.st_value) && ELF64_ST_TYPE(symbol.st_info) != STT_TLS) {
        pointer(position + offsetof(Elf64_Sym, st_value));
        size(position + offsetof(Elf64_Sym, st_size), symbol.st_value);
      }
    });
  }

  void inDynamic(const Section& section) const {
    forEachRecord<Elf64_Dyn>(file_, section, [&](size_t position, const Elf64_Dyn& entry) {
      const auto isOneOf = [&](std::initializer_list<int64_t> tags) {
        return std::ranges::find(tags, entry.d_tag) != tags.end();
      };
      if (isOneOf({DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH})) {
        name(position + 8, section);
      } else if (isOneOf({DT_PLTGOT, DT_HASH, DT_GNU_HASH, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_RELR, DT_INIT, DT_FINI,
                          DT_JMPREL, DT_INIT_ARRAY, DT_FINI_ARRAY, DT_VERSYM, DT_VERDEF, DT_VERNEED})) {
        pointer(position + 8);
      }
    });
  }

  // Each library's record is followed by those of its versions, which have the same size.
  void inNeededVersions(const Section& section) const {
    size_t versions = 0;
    forEachRecord<Elf64_Verneed>(file_, section, [&](size_t position, const Elf64_Verneed& library) {
      name(position + (versions == 0 ? offsetof(Elf64_Verneed, vn_file) : offsetof(Elf64_Vernaux, vna_name)), section);
      versions = versions == 0 ? library.vn_cnt : versions - 1;
    });
  }

  View file_;
  const Layout& layout_;
  const ReferenceVisitor& visit_;
  bool isFixed_;  // not position-independent, so addresses appear as plain numbers
  std::vector<uint64_t> tables_;
};

}  // namespace

void findReferences(View file, const Layout& layout, const ReferenceVisitor& visit) {
  Finder(file, layout, visit).run();
  findUnwindReferences(file, layout, visit);
}

}  // namespace berth::delta
