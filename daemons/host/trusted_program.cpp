#include "daemons/host/trusted_program.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/error.hpp"

namespace berth {
namespace {

// In a sticky folder, such as /tmp, others cannot replace what is root's.
void requireRootsAlone(const fs::path& program) {
  std::error_code missing;
  for (const fs::path& whole : {program.lexically_normal(), fs::weakly_canonical(program, missing)}) {
    for (fs::path path = whole; path.has_relative_path(); path = path.parent_path()) {
      struct stat status{};
      if (::lstat(path.c_str(), &status) != 0) {
        throw systemError("run", program.native());
      }
      const bool isSafe = S_ISLNK(status.st_mode) || (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0);
      if (status.st_uid != 0 || (!isSafe && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)) {
        throw Error("others than root can change {}", path.native());
      }
    }
  }
}

}  // namespace

void requireTrusted(const std::string& program, const std::string& local, const fs::path& configFile) {
  if (program.empty() || ::geteuid() != 0) {
    return;
  }
  try {
    if (program != local && program != configFile.parent_path() / fs::path(program).filename()) {
      throw Error("name it in the node's {}, or put it in that folder", configFile.native());
    }
    requireRootsAlone(program);
  } catch (const Error& error) {
    throw Error("{} may not run as root: {}", program, error.what());
  }
}

}  // namespace berth
