#include "buildtools/release/git/blob_reader.hpp"

#include <fcntl.h>
#include <libdeflate.h>

#include "buildtools/release/git/pack_format.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr size_t kSizeLimit = size_t{16} << 20;
constexpr size_t kCacheLimit = size_t{8} << 20;
constexpr size_t kChainLimit = 4096;
constexpr size_t kOpenPackLimit = 64;
constexpr size_t kEntryHeaderLimit = 64;

Error unreadable() { return Error("the object is too large or damaged"); }

}  // namespace

BlobReader::BlobReader(fs::path objectsFolder)
    : folder_(std::move(objectsFolder)), inflater_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
  std::error_code noPacks;
  for (const fs::path& file : fs::directory_iterator(folder_ / "pack", noPacks)) {
    if (file.extension() == ".idx") {
      packs_.push_back({MappedFile(file), fs::path(file).replace_extension(".pack")});
    }
  }
}

std::optional<BlobReader::Place> BlobReader::findPacked(std::string_view binaryId) const {
  for (size_t pack = 0; pack < packs_.size(); ++pack) {
    if (const std::optional<uint64_t> offset = findInPackIndex(packs_[pack].index.bytes(), binaryId)) {
      return Place{pack, *offset};
    }
  }
  return std::nullopt;
}

fs::path BlobReader::loosePath(const std::string& id) const {
  return fmt::format("{}/{}/{}", folder_.native(), id.substr(0, 2), id.substr(2));
}

bool BlobReader::has(const std::string& id) const {
  try {
    return findPacked(fromHex(id)) || fs::exists(loosePath(id));
  } catch (const std::runtime_error&) {
    return false;
  }
}

BlobReader::Bytes BlobReader::read(const std::string& id) {
  try {
    const std::optional<Place> place = findPacked(fromHex(id));
    return place ? readPacked(*place, id.size() / 2) : readLoose(id);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

// The file is one zlib stream of "blob SIZE\0" and the content.
BlobReader::Bytes BlobReader::readLoose(const std::string& id) {
  const std::string stream = readFile(loosePath(id));
  for (size_t room = (stream.size() * 6) + 1024;; room *= 4) {
    std::string object(std::min(room, kSizeLimit), '\0');
    size_t size = 0;
    const libdeflate_result result =
        libdeflate_zlib_decompress(inflater_.get(), stream.data(), stream.size(), object.data(), object.size(), &size);
    if (result == LIBDEFLATE_SUCCESS && object.starts_with("blob ")) {
      object.resize(size);
      object.erase(0, object.find('\0') + 1);
      return std::make_shared<const std::string>(std::move(object));
    }
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room >= kSizeLimit) {
      throw unreadable();
    }
  }
}

// Read, not mapped, so that memory does not grow with the pack. The view lasts until the next call.
std::string_view BlobReader::readPackBytes(Place place, size_t size) {
  if (!openPacks_.contains(place.first)) {
    if (openPacks_.size() == kOpenPackLimit) {
      openPacks_.clear();
    }
    openPacks_.emplace(place.first, File(packs_[place.first].path, O_RDONLY));
  }
  compressed_.resize(std::max(compressed_.size(), size));
  return openPacks_.at(place.first).readAt(place.second, {compressed_.data(), size});
}

std::string BlobReader::inflatePacked(Place place, uint64_t size) {
  if (size > kSizeLimit) {
    throw unreadable();
  }
  std::string bytes(size, '\0');
  // A pack does not say where a stream ends. Try what text usually takes, then the most that anything can.
  for (const size_t guess : {(size / 2) + 512, size + (size / 8) + 512}) {
    const std::string_view stream = readPackBytes(place, guess);
    size_t used = 0;
    if (libdeflate_zlib_decompress_ex(inflater_.get(), stream.data(), stream.size(), bytes.data(), size, &used,
                                      nullptr) == LIBDEFLATE_SUCCESS) {
      return bytes;
    }
  }
  throw unreadable();
}

BlobReader::Bytes BlobReader::readPacked(Place place, size_t idSize) {
  // Walk down to a whole or remembered object, then apply the deltas on the way back.
  std::vector<std::pair<Place, PackEntry>> chain;
  Bytes bytes;
  while (true) {
    if (const auto cached = cache_.find(place); cached != cache_.end()) {
      bytes = cached->second;
      break;
    }
    chain.emplace_back(place, PackEntry::parse(readPackBytes(place, kEntryHeaderLimit), idSize));
    const PackEntry& entry = chain.back().second;
    if (!entry.isDelta()) {
      break;
    }
    const std::optional<Place> base =
        entry.baseId.empty() ? Place{place.first, place.second - entry.baseDistance} : findPacked(entry.baseId);
    if (!base || chain.size() > kChainLimit) {
      throw unreadable();
    }
    place = *base;
  }
  const bool isChain = bytes || chain.size() > 1;
  for (; !chain.empty(); chain.pop_back()) {
    const auto& [at, entry] = chain.back();
    std::string stored = inflatePacked({at.first, at.second + entry.headerSize}, entry.size);
    if (bytes) {
      stored = applyPackDelta(*bytes, stored, kSizeLimit);
    }
    bytes = std::make_shared<const std::string>(std::move(stored));
    if (isChain) {
      remember(at, bytes);
    }
  }
  return bytes;
}

void BlobReader::remember(Place place, const Bytes& bytes) {
  constexpr size_t kOverhead = 256;
  cache_.emplace(place, bytes);
  cacheOrder_.push_back(place);
  for (cacheSize_ += bytes->size() + kOverhead; cacheSize_ > kCacheLimit; cacheOrder_.pop_front()) {
    cacheSize_ -= cache_.extract(cacheOrder_.front()).mapped()->size() + kOverhead;
  }
}

}  // namespace berth::release
