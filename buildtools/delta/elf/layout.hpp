#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <vector>

#include "buildtools/delta/bytes.hpp"

namespace berth::delta {

struct Section {
  std::string name;
  uint32_t type = 0;
  uint32_t link = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  size_t offset = 0;
  size_t size = 0;  // in the file

  [[nodiscard]] size_t end() const { return offset + size; }
  [[nodiscard]] uint64_t addressOf(size_t position) const { return address + (position - offset); }
  [[nodiscard]] bool isCode() const { return type == SHT_PROGBITS && (flags & SHF_EXECINSTR) != 0; }
};

// The headers of an x86-64 executable or shared library. They are read here and not by libelf, because what the
// applier makes of a file, odd ones included, is part of the delta format.
struct Layout {
  Elf64_Ehdr header{};
  std::vector<Elf64_Phdr> loads;
  std::vector<Section> sections;  // all within the file, and clear of each other and of the headers
  uint64_t lowest = 0;            // address
  uint64_t highest = 0;

  // Nothing for any other file.
  static std::optional<Layout> read(View file);

  [[nodiscard]] const Section* named(std::string_view name) const;
  [[nodiscard]] const Section* linkedFrom(const Section& section) const;
  // The section of code or data that has `size` bytes at `address`.
  [[nodiscard]] const Section* holding(uint64_t address, size_t size) const;
  // Where the file has the pointer that the program can change at `address`.
  [[nodiscard]] std::optional<size_t> slotAt(uint64_t address) const;

  // File offsets move too. They get addresses of their own, above the program's.
  [[nodiscard]] uint64_t addressForOffset(uint64_t offset) const { return highest + 1 + offset; }

 private:
  bool readSections(View file);

  std::vector<size_t> byAddress_;  // the sections of code and data
};

}  // namespace berth::delta
