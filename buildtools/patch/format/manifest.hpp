#pragma once

#include <optional>
#include <set>
#include <vector>

#include "buildtools/patch/format/node.hpp"

// What a patch says about itself. docs/patch-format.md describes the JSON.
namespace berth::patch {

constexpr size_t kChangeLimit = 200'000;
constexpr size_t kManifestLimit = size_t{64} << 20;
constexpr uint64_t kPayloadLimit = uint64_t{4} << 30;
constexpr uint64_t kInstalledSizeLimit = uint64_t{64} << 30;

// A line to put in a configuration file.
struct Setting {
  std::string file;
  std::string key;
  std::string value;

  [[nodiscard]] std::string line() const { return key + "=" + value; }
};

// The part of a patch that a person writes.
struct Fix {
  std::string build;
  std::vector<std::string> fixes;
  std::string abstract;
  std::string description;
  // Other patches, each by its build number or one of its fix ids.
  std::vector<std::string> required;
  std::vector<std::string> superseded;
  std::vector<Setting> settings;
  std::vector<std::string> restart;

  // Whether `names` has this patch's build number or one of its fix ids.
  [[nodiscard]] bool isAmong(const std::vector<std::string>& names) const;
  // Throws on a value that could not be shown or stored as it is.
  void requireValid() const;
};

// What an install says about itself, in share/NAME/product.json. All is empty for a tree that has none.
struct Product {
  std::string name;
  std::string version;
  std::string architecture;
  std::string prefix;
  std::map<std::string, std::string> options;
  std::vector<std::string> sitePatches;
  std::map<std::string, std::string> formats;  // of what it stores and sends; not in a manifest

  // Nothing if the text is some other product.json.
  static std::optional<Product> parse(std::string_view text);
  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool isBerth() const { return name == "berth"; }
};

struct Change {
  std::string path;
  Node before;
  Node after;
  // A new file is a hard link to `linkedTo`, or comes from a delta in the payload, against `source` if there is one.
  std::string linkedTo;
  std::string source;
  uint64_t deltaSize = 0;
  std::set<std::string> packages;  // it is made if any of these is installed, or if there are none
};

// For each library, the symbol versions that are needed of it.
using Libraries = std::map<std::string, std::set<std::string>>;

struct Manifest {
  Fix fix;
  Product product;          // that the patch is for
  std::string newVersion;   // that it makes of it
  bool identified = false;  // the product is from the tree's own file, and so must be in the one that is patched
  bool full = false;
  // Hashes of all that ships in the two trees, which tell whether one patch was made on top of another.
  std::string fromHash;
  std::string toHash;
  Libraries libraries;
  // For each package that a host may be without, a file that tells whether it has it.
  std::map<std::string, std::string> witnesses;
  std::vector<Change> changes;  // by path, which is the order of their deltas
  std::string readmeHash;
  std::string payloadHash;

  // Refuses what is over the limits or could lead outside a tree.
  static Manifest parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const Change* find(std::string_view path) const;
  [[nodiscard]] uint64_t payloadSize() const;
};

// "add", "remove" or "change".
std::string_view verbFor(const Content& before, const Content& after);

}  // namespace berth::patch
