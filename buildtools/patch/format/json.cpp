#include "buildtools/patch/format/json.hpp"

#include "common/text.hpp"

namespace berth::patch {
namespace {

constexpr int kFormat = 1;
constexpr int kDepthLimit = 8;

// Nesting costs far more memory than it takes bytes. The parser's own hook for this takes quadratic time.
void requireShallow(std::string_view text) {
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') {
      ++i;
    } else if (c == '"') {
      inString = !inString;
    } else if (!inString && (c == ']' || c == '}')) {
      --depth;
    } else if (!inString && (c == '[' || c == '{') && ++depth > kDepthLimit) {
      throw Error("it is nested more than {} deep", kDepthLimit);
    }
  }
}

}  // namespace

void putBytes(Json& json, const char* key, std::string_view bytes) {
  if (!bytes.empty()) {
    json[key] = escape(bytes);
  }
}

std::string bytesAt(const Json& json, const char* key) { return unescape(json.value(key, "")); }

std::string pathAt(const Json& json, const char* key) {
  std::string path = bytesAt(json, key);
  if (!isPlainPath(path)) {
    throw Error("the path '{:.200}' is not a plain one inside the tree", printable(path));
  }
  return path;
}

std::string storePathFrom(const Json& json) {
  std::string path = unescape(json.get<std::string>());
  if (!isPlainPath(path) || !isStatePath(path)) {
    throw Error("{} is no folder for backups", printable(path));
  }
  return path;
}

void putXattrs(Json& json, const Xattrs& xattrs) {
  for (const auto& [name, value] : xattrs) {
    json["xattrs"][escape(name)] = escape(value);
  }
}

Xattrs xattrsAt(const Json& json) {
  Xattrs xattrs;
  for (const auto& [name, value] : json.value("xattrs", Xattrs())) {
    xattrs[unescape(name)] = unescape(value);
  }
  return xattrs;
}

void to_json(Json& json, const Content& content) {
  json = Json::object();
  if (content.kind == Kind::kFile) {
    json["sha256"] = content.identity;
    json["size"] = content.size;
  } else if (content.kind == Kind::kLink) {
    putBytes(json, "link", content.identity);
  } else if (content.kind == Kind::kFolder) {
    json["folder"] = true;
  }
}

void from_json(const Json& json, Content& content) {
  if (json.contains("sha256")) {
    content = {Kind::kFile, json.at("size").get<uint64_t>(), json.at("sha256").get<std::string>()};
    if (content.identity.size() != 64 || content.identity.find_first_not_of("0123456789abcdef") != std::string::npos) {
      throw Error("a hash is not a SHA-256");
    }
  } else if (json.contains("link")) {
    content = {Kind::kLink, 0, bytesAt(json, "link")};
  } else {
    content = {json.value("folder", false) ? Kind::kFolder : Kind::kAbsent};
  }
}

void to_json(Json& json, const Fix& fix) {
  json["build"] = fix.build;
  json["fixes"] = fix.fixes;
  json["abstract"] = fix.abstract;
  json["description"] = fix.description;
  json["requires"] = fix.required;
  json["supersedes"] = fix.superseded;
  json["restart"] = fix.restart;
  Json& settings = json["settings"] = Json::array();
  for (const Setting& setting : fix.settings) {
    Json& item = settings.emplace_back();
    putBytes(item, "file", setting.file);
    item["key"] = setting.key;
    item["value"] = setting.value;
  }
}

void from_json(const Json& json, Fix& fix) {
  json.at("build").get_to(fix.build);
  json.at("fixes").get_to(fix.fixes);
  json.at("abstract").get_to(fix.abstract);
  json.at("description").get_to(fix.description);
  json.at("requires").get_to(fix.required);
  json.at("supersedes").get_to(fix.superseded);
  json.at("restart").get_to(fix.restart);
  for (const Json& item : json.at("settings")) {
    fix.settings.push_back(
        {bytesAt(item, "file"), item.at("key").get<std::string>(), item.at("value").get<std::string>()});
  }
  fix.requireValid();
}

void readDocument(std::string_view text, std::string_view origin, const std::function<void(const Json&)>& read) {
  try {
    requireShallow(text);
    const Json json = Json::parse(text);
    if (json.at("format") != kFormat) {
      throw Error("it has format {:.20}, and this program reads format {}; upgrade Berth", json.at("format").dump(),
                  kFormat);
    }
    read(json);
  } catch (const Json::exception& error) {
    throw Error("cannot read {}: it is damaged ({:.200})", origin, printable(error.what()));
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", origin, error.what());
  }
}

std::string documentText(Json json) {
  json["format"] = kFormat;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace berth::patch
