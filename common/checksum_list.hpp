#pragma once

#include <map>
#include <string>

#include "common/file.hpp"

namespace berth {

constexpr const char* kChecksumList = "SHA256SUMS";
constexpr const char* kChecksumSignature = "SHA256SUMS.asc";

using SumsByName = std::map<std::string, std::string>;

// What a folder's list says, in either of sha256sum's layouts. Empty if it has none.
SumsByName readChecksumList(const fs::path& folder);

// As sha256sum writes it.
std::string checksumListText(const SumsByName& sums);

}  // namespace berth
