#include "buildtools/patch/format/manifest.hpp"

#include <algorithm>

#include "buildtools/delta/delta.hpp"
#include "buildtools/patch/format/json.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

constexpr size_t kListLimit = 1000;

void requireLine(std::string_view text, std::string_view what) {
  if (printable(text) != text) {
    throw Error("{} has to be one line, with no control characters", what);
  }
}

void requireWords(const std::vector<std::string>& words, std::string_view what) {
  if (words.size() > kListLimit) {
    throw Error("{} has more than {} items", what, kListLimit);
  }
  for (const std::string& word : words) {
    if (word.empty() || word.size() > 100 || escape(word) != word || word.find_first_of(" =") != std::string::npos) {
      throw Error("'{:.100}' in {} is not one word of ASCII", printable(word), what);
    }
  }
}

Json nodeJson(const Node& node) {
  Json json = node.content;
  if (node.content.exists() && node.content.kind != Kind::kLink) {
    json["mode"] = fmt::format("{:o}", node.mode);
  }
  putBytes(json, "owner", node.owner);
  putBytes(json, "group", node.group);
  putXattrs(json, node.xattrs);
  return json;
}

Node nodeFrom(const Json& json) {
  const std::string mode = json.value("mode", "0");
  if (mode.empty() || mode.size() > 4 || mode.find_first_not_of("01234567") != std::string::npos) {
    throw Error("a mode is not an octal number");
  }
  Node node{json.get<Content>(), static_cast<uint32_t>(std::stoul(mode, nullptr, 8)), bytesAt(json, "owner"),
            bytesAt(json, "group"), xattrsAt(json)};
  requireLine(node.owner + node.group, "an owner");
  for (const auto& entry : node.xattrs) {
    if (!isPortableXattr(entry.first) || printable(entry.first) != entry.first) {
      throw Error("a patch cannot set the attribute {:.100}", printable(entry.first));
    }
  }
  if (node.content.kind == Kind::kLink && (node.content.identity.empty() || node.content.identity.contains('\0'))) {
    throw Error("a link has no proper target");
  }
  return node;
}

Json productJson(const Product& product) {
  Json json;
  json["name"] = product.name;
  json["version"] = product.version;
  json["architecture"] = product.architecture;
  json["prefix"] = product.prefix;
  json["options"] = product.options;
  json["site-patches"] = product.sitePatches;
  return json;
}

Product productFrom(const Json& json) {
  Product product{json.at("name").get<std::string>(),
                  json.at("version").get<std::string>(),
                  json.value("architecture", ""),
                  json.value("prefix", ""),
                  json.value("options", std::map<std::string, std::string>()),
                  json.value("site-patches", std::vector<std::string>()),
                  json.value("formats", std::map<std::string, std::string>())};
  requireLine(product.title() + product.architecture + product.prefix, "the product");
  return product;
}

Change changeFrom(const Json& json) {
  Change change{pathAt(json, "path"), nodeFrom(json.at("before")), nodeFrom(json.at("after"))};
  change.linkedTo = json.contains("linked-to") ? pathAt(json, "linked-to") : "";
  change.source = json.contains("source") ? pathAt(json, "source") : "";
  if (json.value("from-before", false)) {
    change.source = change.path;
  }
  change.deltaSize = json.value("delta-size", uint64_t{0});
  change.packages = json.value("packages", std::set<std::string>());
  return change;
}

void requireCoherent(const Manifest& manifest, const Change& change) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds) {
      throw Error("{} {}", printable(change.path), problem);
    }
  };
  require(!isStatePath(change.path) && !isStatePath(change.linkedTo), "is among the tree's keys, history or backups");
  require(change.after.content.size <= delta::kSizeLimit, "is over the limit of 2 GiB for one file");
  require(change.deltaSize <= kPayloadLimit, "is over the limit of 4 GiB for a patch");
  for (std::string parent = parentOf(change.path); !parent.empty(); parent = parentOf(parent)) {
    const Change* above = manifest.find(parent);
    require(above == nullptr || ((!change.after.content.exists() || above->after.content.isFolder()) &&
                                 (!change.before.content.exists() || above->before.content.isFolder())),
            "lies below a link or file of the same patch, and so could lead outside the tree");
  }
  require(
      std::ranges::all_of(change.packages, [&](const std::string& name) { return manifest.witnesses.contains(name); }),
      "is in a package that the patch does not list");
  const Change* source = manifest.find(change.source);
  const Change* twin = manifest.find(change.linkedTo);
  require(change.source.empty() || (!manifest.full && source != nullptr && source->before.content.kind == Kind::kFile),
          "has a delta against no old file");
  require(twin == nullptr || (twin < &change && twin->linkedTo.empty() && twin->after == change.after),
          "is a hard link to another file than itself");
  require((change.after.content.kind == Kind::kFile ? 1 : 0) ==
              (change.deltaSize > 0 ? 1 : 0) + (change.linkedTo.empty() ? 0 : 1),
          "has no content, or too much");
}

void readChanges(Manifest& manifest, const Json& changes) {
  if (changes.size() > kChangeLimit) {
    throw Error("it changes more than the limit of {} files", kChangeLimit);
  }
  for (const Json& item : changes) {
    Change change = changeFrom(item);
    if (!manifest.changes.empty() && change.path <= manifest.changes.back().path) {
      throw Error("{} is listed twice, or out of order", printable(change.path));
    }
    manifest.changes.push_back(std::move(change));
  }
  uint64_t size = 0;
  for (const Change& change : manifest.changes) {
    requireCoherent(manifest, change);
    size += change.after.content.size;
  }
  if (size > kInstalledSizeLimit || manifest.payloadSize() > kPayloadLimit) {
    throw Error("it is over the limit of {} GiB, or of {} GiB once installed", kPayloadLimit >> 30,
                kInstalledSizeLimit >> 30);
  }
}

}  // namespace

bool Fix::isAmong(const std::vector<std::string>& names) const {
  return std::ranges::contains(names, build) || std::ranges::find_first_of(names, fixes) != names.end();
}

void Fix::requireValid() const {
  if (!isNumber(build) || build.size() > 18) {
    throw Error("build has to be a number, such as 239508");
  }
  if (fixes.empty() || trim(abstract).empty()) {
    throw Error(R"(a fix needs ids and an abstract, such as fixes = ["P100551"] and abstract = "Faster scheduling")");
  }
  requireWords(fixes, "fixes");
  requireWords(required, "requires");
  requireWords(superseded, "supersedes");
  requireWords(restart, "restart");
  requireLine(abstract, "abstract");
  requireLine(replaceAll(replaceAll(description, "\n", ""), "\t", ""), "each line of description");
  if (std::ranges::contains(required, build) || std::ranges::contains(superseded, build)) {
    throw Error("build {} cannot require or supersede itself", build);
  }
  std::vector<std::string> keys;
  std::set<std::string> seen;
  for (const Setting& setting : settings) {
    keys.push_back(setting.key);
    requireLine(setting.value, "the value of a setting");
    if (!isPlainPath(setting.file) || isStatePath(setting.file)) {
      throw Error("settings cannot go in '{:.200}'; give a path from the top of the tree", printable(setting.file));
    }
    if (!seen.insert(setting.file + "=" + toLower(setting.key)).second) {
      throw Error("{:.100} is set twice", printable(setting.key));
    }
  }
  requireWords(keys, "settings");
}

std::optional<Product> Product::parse(std::string_view text) {
  std::optional<Product> product;
  if (text.contains("\"berth-product\"")) {
    readDocument(text, "product.json", [&](const Json& json) { product = productFrom(json.at("berth-product")); });
  }
  return product;
}

std::string Product::title() const { return std::string(trim(name + " " + version)); }

Manifest Manifest::parse(std::string_view text) {
  Manifest manifest;
  readDocument(text, "the patch's manifest", [&](const Json& json) {
    json.at("fix").get_to(manifest.fix);
    manifest.product = productFrom(json.at("product"));
    json.at("new-version").get_to(manifest.newVersion);
    requireLine(manifest.newVersion, "the version");
    json.at("identified").get_to(manifest.identified);
    json.at("full").get_to(manifest.full);
    json.at("from-sha256").get_to(manifest.fromHash);
    json.at("to-sha256").get_to(manifest.toHash);
    json.at("libraries").get_to(manifest.libraries);
    json.at("readme-sha256").get_to(manifest.readmeHash);
    json.at("payload-sha256").get_to(manifest.payloadHash);
    for (const Json& package : json.value("packages", Json::array())) {
      requireWords({package.at("name")}, "packages");
      manifest.witnesses[package.at("name")] = pathAt(package, "witness");
    }
    readChanges(manifest, json.at("changes"));
    for (const Setting& setting : manifest.fix.settings) {
      if (manifest.find(setting.file) != nullptr) {
        throw Error("{} is both replaced and edited", printable(setting.file));
      }
    }
  });
  return manifest;
}

std::string Manifest::text() const {
  Json json;
  json["fix"] = fix;
  json["product"] = productJson(product);
  json["new-version"] = newVersion;
  json["identified"] = identified;
  json["full"] = full;
  json["from-sha256"] = fromHash;
  json["to-sha256"] = toHash;
  json["libraries"] = libraries;
  json["readme-sha256"] = readmeHash;
  json["payload-sha256"] = payloadHash;
  for (const auto& [name, witness] : witnesses) {
    Json& package = json["packages"].emplace_back();
    package["name"] = name;
    putBytes(package, "witness", witness);
  }
  Json& list = json["changes"] = Json::array();
  for (const Change& change : changes) {
    Json& item = list.emplace_back();
    putBytes(item, "path", change.path);
    item["before"] = nodeJson(change.before);
    item["after"] = nodeJson(change.after);
    putBytes(item, "linked-to", change.linkedTo);
    if (change.source == change.path) {
      item["from-before"] = true;
    } else {
      putBytes(item, "source", change.source);
    }
    if (change.deltaSize > 0) {
      item["delta-size"] = change.deltaSize;
    }
    if (!change.packages.empty()) {
      item["packages"] = change.packages;
    }
  }
  return documentText(std::move(json));
}

const Change* Manifest::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(changes, path, {}, &Change::path);
  return found != changes.end() && found->path == path ? &*found : nullptr;
}

uint64_t Manifest::payloadSize() const {
  uint64_t size = 0;
  for (const Change& change : changes) {
    size += change.deltaSize;
  }
  return size;
}

std::string_view verbFor(const Content& before, const Content& after) {
  if (before.exists() && after.exists()) {
    return "change";
  }
  return after.exists() ? "add" : "remove";
}

}  // namespace berth::patch
