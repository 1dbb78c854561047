#pragma once

#include <string>
#include <string_view>
#include <vector>

// Paths count from the top of a tree, which itself is the empty path.
namespace berth::patch {

// Backups for another file system than the state folder's lie at its top, under this name.
constexpr std::string_view kMountStore = ".berth-patch";

// Relative, with no empty part, dot or double dot, and within the system's limits.
bool isPlainPath(std::string_view path);

// Without its empty parts and single dots.
std::string tidyPath(std::string_view path);

// In a tree's state folder, or such a store.
bool isStatePath(std::string_view path);

// Configuration, keys, state and logs, by the usual names.
bool isSitePath(std::string_view path);

// Shell patterns, in which * also matches a slash. A folder's pattern covers what is in it.
bool matchesAny(const std::string& path, const std::vector<std::string>& patterns);

std::string parentOf(std::string_view path);
std::string_view nameOf(std::string_view path);
std::string pathIn(std::string_view folder, std::string_view name);
bool isWithin(std::string_view path, std::string_view folder);

// With % and all but printable ASCII as %XX, for JSON.
std::string escape(std::string_view bytes);
std::string unescape(std::string_view text);

}  // namespace berth::patch
