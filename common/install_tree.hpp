#pragma once

#include <filesystem>
#include <string_view>

// What patchinstall and the daemons both know of an install.
namespace berth {

// What the paths below, and those in a patch, count from.
inline std::filesystem::path topOfTree(const std::filesystem::path& prefix) { return prefix == "/usr" ? "/" : prefix; }

// Where a patch's settings go, unless its description names another file.
constexpr std::string_view kTreeSettingsFile = "etc/berth/berth.conf";

// Where a tree keeps its keys, history and backups.
constexpr std::string_view kPatchStateFolder = "patch";
constexpr std::string_view kPackagedPatchStateFolder = "var/lib/berth-patch";

// Files in that folder.
constexpr std::string_view kHistoryFile = "history.json";
constexpr std::string_view kJournalFile = "journal.json";  // while the tree may be half patched
constexpr std::string_view kTrialFile = "trial";           // names a patch that goes unless it is confirmed
constexpr std::string_view kRescueFile = "rescue";         // the patchinstall from before that patch

// What `patchinstall --on-trial` prints once the patch is in, and the line that confirms it.
constexpr std::string_view kOnTrialLine = "It is on trial. Enter `keep` to keep it.\n";
constexpr std::string_view kKeepLine = "keep\n";

enum PatchinstallStatus : unsigned char { kSuccess, kRefused, kBadUsage, kTreeBusy, kNeedsRecovery };

}  // namespace berth
