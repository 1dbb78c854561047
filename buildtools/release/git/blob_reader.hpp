#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/mapped_file.hpp"

struct libdeflate_decompressor;

namespace berth::release {

// Reads blobs straight from a repository's packs and loose files. git and libgit2 spend most of an export in zlib;
// libdeflate takes a third of that. This handles the common case only, and leaves the rest to git.
class BlobReader {
 public:
  using Bytes = std::shared_ptr<const std::string>;

  explicit BlobReader(fs::path objectsFolder);

  // `id` is hexadecimal. False for an object that is only in an alternate.
  [[nodiscard]] bool has(const std::string& id) const;

  // Null for a blob that is over 16 MiB, damaged or absent.
  Bytes read(const std::string& id);

 private:
  struct Pack {
    MappedFile index;
    fs::path path;
  };
  // A pack's number, and an offset in it.
  using Place = std::pair<size_t, uint64_t>;

  [[nodiscard]] std::optional<Place> findPacked(std::string_view binaryId) const;
  [[nodiscard]] fs::path loosePath(const std::string& id) const;
  Bytes readLoose(const std::string& id);
  Bytes readPacked(Place place, size_t idSize);
  std::string_view readPackBytes(Place place, size_t size);
  std::string inflatePacked(Place place, uint64_t size);
  void remember(Place place, const Bytes& bytes);

  fs::path folder_;
  std::vector<Pack> packs_;
  std::map<size_t, File> openPacks_;
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater_;
  std::string compressed_;
  // The objects of recent delta chains, which later deltas often build on.
  std::map<Place, Bytes> cache_;
  std::deque<Place> cacheOrder_;
  size_t cacheSize_ = 0;
};

}  // namespace berth::release
