#pragma once

#include <fcntl.h>
#include <unistd.h>

// Which users have a job on this host. Each job's berth-step holds a read lock on one byte of a file beside the agent's
// socket, at the offset of its user's id. So the answer needs no daemon, and cannot outlive the job.
// The PAM module includes this, so it uses the C library alone.
namespace berth {

constexpr const char* kOccupancyFile = "occupancy";
// The same, beside the gatherer's socket, at the offset of the low half of each job's id.
constexpr const char* kTenancyFile = "tenancy";

// Lasts until this process closes the descriptor.
inline bool occupy(int descriptor, uid_t user) {
  struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = user, .l_len = 1};
  return ::fcntl(descriptor, F_SETLK, &lock) == 0;
}

inline bool isOccupiedBy(int descriptor, uid_t user) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = user, .l_len = 1};
  return ::fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace berth
