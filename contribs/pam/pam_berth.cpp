// An account module that admits root, and the users who have a job on this node. pam_berth(8) describes it.
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <syslog.h>

#include <span>
#include <string_view>

#include "daemons/host/occupancy.hpp"
#include "daemons/host/run_folders.hpp"

namespace {

bool hasJob(const char* folder, uid_t user) {
  const int place = ::open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (place < 0) {
    return false;
  }
  const int file = ::openat(place, berth::kOccupancyFile, O_RDONLY | O_CLOEXEC);
  const bool found = berth::isOccupiedBy(file, user);
  ::close(file);
  ::close(place);
  return found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): PAM's name
extern "C" int pam_sm_acct_mgmt(pam_handle_t* session, int flags, int count, const char** words) {
  constexpr std::string_view kFolderOption = "dir=";
  const char* folder = berth::kAgentRunFolder;
  for (const char* word : std::span(words, static_cast<size_t>(count))) {
    if (!std::string_view(word).starts_with(kFolderOption)) {
      ::pam_syslog(session, LOG_ERR, "unknown option %s; the only one is dir=DIR", word);
      continue;
    }
    folder = word + kFolderOption.size();
  }

  const char* name = nullptr;
  const passwd* user =
      ::pam_get_user(session, &name, nullptr) == PAM_SUCCESS ? ::pam_modutil_getpwnam(session, name) : nullptr;
  if (user == nullptr) {
    return PAM_USER_UNKNOWN;
  }
  if (user->pw_uid == 0 || hasJob(folder, user->pw_uid)) {
    return PAM_SUCCESS;
  }
  ::pam_syslog(session, LOG_NOTICE, "refused %s, who has no job on this node", user->pw_name);
  if ((static_cast<unsigned>(flags) & PAM_SILENT) == 0) {
    ::pam_prompt(session, PAM_ERROR_MSG, nullptr, "Access denied: %s has no job on this node.", user->pw_name);
  }
  return PAM_PERM_DENIED;
}
