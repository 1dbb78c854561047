#include "buildtools/patch/format/patch_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/sha256.hpp"
#include "common/status_line.hpp"

namespace berth::patch {
namespace {

constexpr const char* kManifest = "manifest.json";
constexpr const char* kSignature = "manifest.json.sig";
constexpr const char* kReadme = "README";
constexpr const char* kPayload = "payload";
constexpr size_t kSignatureLimit = size_t{64} << 10;
constexpr size_t kBlockSize = size_t{64} << 10;

[[noreturn]] void refuse(std::string_view reason) {
  throw Error("it is not a patch, or is damaged ({}); get a new copy", reason);
}

// zlib does the unzipping, because libarchive's filter overlooks a wrong checksum.
class MemberReader {
 public:
  explicit MemberReader(const File& file) : input_(::gzdopen(::dup(file.descriptor()), "rb"), ::gzclose) {
    archive_read_support_format_tar(archive_.get());
    const auto supply = [](archive*, void* data, const void** block) -> la_ssize_t {
      auto& self = *static_cast<MemberReader*>(data);
      *block = self.block_.data();
      return self.fill();
    };
    if (!input_ || archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
      refuse("it is no tar file");
    }
    advance();
  }

  [[nodiscard]] bool isAt(std::string_view name) const {
    return header_ != nullptr && archive_entry_pathname(header_) != nullptr && archive_entry_pathname(header_) == name;
  }

  // Memory grows with what really comes, not with what the header claims.
  std::string take(std::string_view name, uint64_t limit) {
    if (!isAt(name) || archive_entry_filetype(header_) != AE_IFREG || archive_entry_sparse_count(header_) != 0) {
      refuse(fmt::format("{} is missing", name));
    }
    const auto size = static_cast<uint64_t>(archive_entry_size(header_));
    if (size > limit) {
      throw Error("its {} is over the limit of {} bytes", name, limit);
    }
    std::string bytes;
    allowance_ += size;
    while (bytes.size() < size) {
      throwIfInterrupted();
      const size_t done = bytes.size();
      bytes.resize(std::min<uint64_t>(size, (8 * done) + kBlockSize));
      if (archive_read_data(archive_.get(), &bytes[done], bytes.size() - done) !=
          static_cast<la_ssize_t>(bytes.size() - done)) {
        refuse(fmt::format("{} is cut short", name));
      }
    }
    advance();
    return bytes;
  }

  void requireEnd() {
    int count = fill();
    while (count > 0) {
      count = fill();
    }
    int status = Z_OK;
    ::gzerror(input_.get(), &status);
    if (header_ != nullptr || count < 0 || status != Z_OK) {
      refuse("its end is wrong");
    }
  }

 private:
  int fill() {
    const int count = ::gzread(input_.get(), block_.data(), kBlockSize);
    consumed_ += static_cast<uint64_t>(std::max(count, 0));
    return consumed_ > allowance_ ? -1 : count;
  }

  void advance() {
    const int result = archive_read_next_header(archive_.get(), &header_);
    if (result == ARCHIVE_EOF) {
      header_ = nullptr;
    } else if (result != ARCHIVE_OK) {
      refuse("a header is wrong");
    }
  }

  std::unique_ptr<gzFile_s, decltype(&::gzclose)> input_;
  std::string block_ = std::string(kBlockSize, '\0');
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  archive_entry* header_ = nullptr;
  uint64_t consumed_ = 0;
  uint64_t allowance_ = 4 * kBlockSize;  // for headers and padding
};

}  // namespace

Patch Patch::read(const File& file, const Gate& gate) {
  MemberReader reader(file);
  Patch patch;
  patch.manifestText = reader.take(kManifest, kManifestLimit);
  patch.signature = reader.isAt(kSignature) ? reader.take(kSignature, kSignatureLimit) : "";
  if (gate) {
    gate(patch.manifestText, patch.signature);
  }
  patch.manifest = Manifest::parse(patch.manifestText);
  patch.readme = reader.take(kReadme, kManifestLimit);
  patch.payload = reader.take(kPayload, patch.manifest.payloadSize());
  reader.requireEnd();
  if (sha256(patch.readme) != patch.manifest.readmeHash || sha256(patch.payload) != patch.manifest.payloadHash ||
      patch.payload.size() != patch.manifest.payloadSize()) {
    refuse("its content does not match its manifest");
  }
  return patch;
}

std::string Patch::bytes() const {
  const Activity activity("Packing the patch");
  std::string result;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) {
      throw Error("cannot pack the patch: {}", archive_error_string(writer.get()));
    }
  };
  check(archive_write_set_format_ustar(writer.get()));
  check(archive_write_add_filter_gzip(writer.get()));
  check(archive_write_set_options(writer.get(), "gzip:!timestamp"));
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  const auto collect = [](archive*, void* data, const void* block, size_t size) {
    static_cast<std::string*>(data)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_open(writer.get(), &result, nullptr, collect, nullptr));
  for (const auto& [name, content] : {std::pair{kManifest, &manifestText}, std::pair{kSignature, &signature},
                                      std::pair{kReadme, &readme}, std::pair{kPayload, &payload}}) {
    if (content == &signature && signature.empty()) {
      continue;
    }
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(header.get(), name);
    archive_entry_set_mode(header.get(), AE_IFREG | 0644);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(content->size()));
    archive_entry_set_mtime(header.get(), 1, 0);  // tar warns of 0
    check(archive_write_header(writer.get(), header.get()));
    for (size_t done = 0; done < content->size(); done += kBlockSize) {
      throwIfInterrupted();
      check(archive_write_data(writer.get(), &(*content)[done], std::min(kBlockSize, content->size() - done)));
    }
  }
  check(archive_write_close(writer.get()));
  return result;
}

}  // namespace berth::patch
