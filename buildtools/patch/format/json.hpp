#pragma once

#include <nlohmann/json.hpp>

#include "buildtools/patch/format/manifest.hpp"
#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"

// The JSON forms that the manifest and the history share.
namespace berth::patch {

using Json = nlohmann::json;

// NOLINTBEGIN(readability-identifier-naming): the library finds these by name
void to_json(Json& json, const Content& content);
void from_json(const Json& json, Content& content);
void to_json(Json& json, const Fix& fix);
void from_json(const Json& json, Fix& fix);
// NOLINTEND(readability-identifier-naming)

// Both leave out, or take as empty, a key that has no value.
void putBytes(Json& json, const char* key, std::string_view bytes);
std::string bytesAt(const Json& json, const char* key);
void putXattrs(Json& json, const Xattrs& xattrs);
Xattrs xattrsAt(const Json& json);

// Refuses any that is not plain.
std::string pathAt(const Json& json, const char* key);
// Refuses any that is not among backups.
std::string storePathFrom(const Json& json);

// Parses a document of format 1, and hands it to `read`. `origin` names it in errors.
void readDocument(std::string_view text, std::string_view origin, const std::function<void(const Json&)>& read);
std::string documentText(Json json);

}  // namespace berth::patch
