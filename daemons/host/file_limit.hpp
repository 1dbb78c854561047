#pragma once

#include <sys/resource.h>

namespace berth {

// As many open files as the hard limit allows.
inline void allowManyFiles() {
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace berth
