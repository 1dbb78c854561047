#include "common/sha256.hpp"

#include <fcntl.h>
#include <openssl/evp.h>

#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

void check(int result) {
  if (result != 1) {
    throw Error("OpenSSL cannot compute SHA-256; check its configuration");
  }
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0);
}

void Sha256::add(std::string_view bytes) { check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size())); }

std::string Sha256::finish() {
  std::array<unsigned char, 32> digest{};
  check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  return toHex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::string sha256(std::string_view bytes) {
  Sha256 hasher;
  hasher.add(bytes);
  return hasher.finish();
}

std::string sha256OfFile(const fs::path& path) {
  Sha256 hasher;
  File(path, O_RDONLY).readBlocks([&](std::string_view block) { hasher.add(block); });
  return hasher.finish();
}

}  // namespace berth
