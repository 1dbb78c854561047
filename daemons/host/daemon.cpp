#include "daemons/host/daemon.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/crash.hpp"
#include "daemons/host/file_limit.hpp"
#include "daemons/host/log.hpp"

namespace berth {

void becomeDaemon(const DaemonOptions& options) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ::umask(077);
  ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  if (options.isPrivate) {
    ::prctl(PR_SET_PDEATHSIG, kParentDied);
  }
  allowManyFiles();
}

int runLogged(const char* program, const std::function<int()>& work) {
  reportCrashes(program);
  try {
    return work();
  } catch (const std::runtime_error& error) {
    log::warning("{}: {}", program, error.what());
    return 1;
  }
}

void makeFolder(const fs::path& folder) {
  const mode_t mask = ::umask(022);
  std::error_code error;
  fs::create_directories(folder, error);
  ::umask(mask);
  if (error) {
    throw systemError("make", folder.native(), error.value());
  }
}

void publishFile(const fs::path& file, std::string_view content, mode_t mode) {
  const fs::path draft = file.native() + "~";
  writeFile(draft, content);
  fs::permissions(draft, static_cast<fs::perms>(mode));
  fs::rename(draft, file);
}

void makeOwnFolder(const fs::path& folder, mode_t mode) {
  makeFolder(folder);
  struct stat status{};
  ::stat(folder.c_str(), &status);
  if (status.st_uid != ::geteuid() || (status.st_mode & S_ISVTX) != 0) {
    throw Error("{} is shared, or belongs to another user; give this daemon a folder of its own", folder.native());
  }
  fs::permissions(folder, static_cast<fs::perms>(mode));
}

File lockFolder(const fs::path& folder, std::string_view holder) {
  File lock(folder / "lock", O_RDWR | O_CREAT, 0600);
  for (int tries = 0; ::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (tries == 200) {
      throw Error("another {} is using {}; stop that one first", holder, folder.native());
    }
    ::usleep(10'000);
  }
  return lock;
}

bool isOnNetworkDisk(const fs::path& path) {
  constexpr uint32_t kLustre = 0x0BD00BD0;
  struct statfs status{};
  const auto kind = ::statfs(path.c_str(), &status) == 0 ? static_cast<uint32_t>(status.f_type) : 0;
  return kind == NFS_SUPER_MAGIC || kind == CIFS_SUPER_MAGIC || kind == SMB2_SUPER_MAGIC || kind == kLustre;
}

}  // namespace berth
