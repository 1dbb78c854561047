#include "common/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/error.hpp"

namespace berth {

MappedFile::MappedFile(const fs::path& path) : size_(fs::file_size(path)) {
  if (size_ == 0) {
    return;
  }
  void* address = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, File(path, O_RDONLY).descriptor(), 0);
  if (address == MAP_FAILED) {
    throw systemError("map", path.native());
  }
  mapping_ = {static_cast<const char*>(address), [address, size = size_](const char*) { ::munmap(address, size); }};
}

}  // namespace berth
