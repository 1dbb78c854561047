#include "buildtools/patch/format/program_facts.hpp"

#include <gelf.h>

#include <memory>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"

namespace berth::patch {
namespace {

constexpr size_t kRecordLimit = 4096;

std::string architectureOf(const GElf_Ehdr& header) {
  switch (header.e_machine) {
    case EM_X86_64:
      return "x86_64";
    case EM_386:
      return "i686";
    case EM_AARCH64:
      return "aarch64";
    case EM_PPC64:
      return header.e_ident[EI_DATA] == ELFDATA2LSB ? "ppc64le" : "ppc64";
    case EM_RISCV:
      return "riscv64";
    case EM_S390:
      return "s390x";
    default:
      return fmt::format("elf-machine-{}", header.e_machine);
  }
}

struct Table {
  Elf* elf;
  GElf_Shdr header;
  Elf_Data* data;

  [[nodiscard]] std::string text(size_t offset) const {
    const char* found = elf_strptr(elf, header.sh_link, offset);
    return found != nullptr ? escape(found) : "";
  }

  void readNeeded(Libraries& needed) const {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED) {
        needed.try_emplace(text(entry.d_un.d_val));
      }
    }
  }

  void readNeededVersions(Libraries& needed) const {
    GElf_Verneed library;
    GElf_Vernaux version;
    size_t records = 0;
    for (size_t i = 0, at = 0; i < header.sh_info && ++records < kRecordLimit &&
                               gelf_getverneed(data, static_cast<int>(at), &library) != nullptr;
         ++i, at += library.vn_next) {
      for (size_t j = 0, next = at + library.vn_aux; j < library.vn_cnt && ++records < kRecordLimit &&
                                                     gelf_getvernaux(data, static_cast<int>(next), &version) != nullptr;
           ++j, next += version.vna_next) {
        if ((version.vna_flags & VER_FLG_WEAK) == 0) {
          needed[text(library.vn_file)].insert(text(version.vna_name));
        }
      }
    }
  }

  void readVersions(std::set<std::string>& versions) const {
    GElf_Verdef definition;
    GElf_Verdaux name;
    for (size_t i = 0, at = 0; i < std::min<size_t>(header.sh_info, kRecordLimit) &&
                               gelf_getverdef(data, static_cast<int>(at), &definition) != nullptr;
         ++i, at += definition.vd_next) {
      if (gelf_getverdaux(data, static_cast<int>(at + definition.vd_aux), &name) != nullptr) {
        versions.insert(text(name.vda_name));
      }
    }
  }
};

}  // namespace

ProgramFacts ProgramFacts::of(std::string_view file) {
  static const bool kIsReady = elf_version(EV_CURRENT) != EV_NONE;
  ProgramFacts facts;
  if (!kIsReady || !file.starts_with(ELFMAG)) {
    return facts;
  }
  std::string image(file);  // libelf may write to it
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()), elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
    return facts;
  }
  facts.architecture = architectureOf(header);
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    Table table{elf.get(), {}, elf_getdata(section, nullptr)};
    gelf_getshdr(section, &table.header);
    if (table.header.sh_type == SHT_DYNAMIC) {
      table.readNeeded(facts.needed);
    } else if (table.header.sh_type == SHT_GNU_verneed) {
      table.readNeededVersions(facts.needed);
    } else if (table.header.sh_type == SHT_GNU_verdef) {
      table.readVersions(facts.versions);
    }
  }
  return facts;
}

}  // namespace berth::patch
