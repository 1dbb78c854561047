#pragma once

#include <string>
#include <string_view>

namespace berth::release {

// SCHEME://..., or ssh's HOST:PATH.
bool isUrl(std::string_view location);

// The text with the user, password and query of every URL in it masked.
std::string withoutCredentials(std::string text);

// A submodule's URL. One that starts with ./ or ../ is relative to its superproject's.
std::string resolveSubmoduleUrl(std::string superproject, std::string_view url);

}  // namespace berth::release
