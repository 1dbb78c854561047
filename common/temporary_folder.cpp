#include "common/temporary_folder.hpp"

#include <cstdlib>

#include "common/error.hpp"

namespace berth {

TemporaryFolder::TemporaryFolder(const fs::path& stem) {
  std::string name = fs::absolute(stem).native() + "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw systemError("make a folder in", stem.parent_path().native());
  }
  path_ = name;
}

}  // namespace berth
