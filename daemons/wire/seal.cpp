#include "daemons/wire/seal.hpp"

#include <endian.h>
#include <sodium/crypto_secretbox.h>

#include <array>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

using Nonce = std::array<uint64_t, 3>;
static_assert(sizeof(Nonce) == crypto_secretbox_NONCEBYTES);

Nonce nonceOf(uint32_t nodeIndex, bool isFromSrun, uint64_t count) {
  return {htole64(nodeIndex), htole64(isFromSrun ? 1 : 0), htole64(count)};
}

const unsigned char* bytesAt(const void* place) { return static_cast<const unsigned char*>(place); }
unsigned char* roomIn(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Error forgery() { return Error("a message does not have the step's key"); }

}  // namespace

std::string Seal::newKey() { return randomBytes(crypto_secretbox_KEYBYTES); }

Seal::Seal(std::string key, uint32_t nodeIndex, Side side) : key_(std::move(key)), nodeIndex_(nodeIndex), side_(side) {
  if (key_.size() != crypto_secretbox_KEYBYTES) {
    throw forgery();
  }
}

std::string Seal::introduce(Seal& seal) { return fmt::format("{} {}", seal.nodeIndex_, seal.close(Unknown())); }

Seal Seal::meet(const std::string& key, std::string_view introduction) {
  const size_t space = introduction.find(' ');
  Seal seal(key, static_cast<uint32_t>(parseNumber(introduction.substr(0, space)).value_or(0)), Side::kSrun);
  seal.open(introduction.substr(space + 1));
  return seal;
}

std::string Seal::close(const StreamMessage& message) {
  const std::string plain = encode(message);
  std::string sealed(plain.size() + crypto_secretbox_MACBYTES, '\0');
  const Nonce nonce = nonceOf(nodeIndex_, side_ == Side::kSrun, sent_++);
  crypto_secretbox_easy(roomIn(sealed), bytesAt(plain.data()), plain.size(), bytesAt(&nonce), bytesAt(key_.data()));
  return sealed;
}

StreamMessage Seal::open(std::string_view bytes) {
  std::string plain(bytes.size() - std::min<size_t>(bytes.size(), crypto_secretbox_MACBYTES), '\0');
  const Nonce nonce = nonceOf(nodeIndex_, side_ != Side::kSrun, received_++);
  if (crypto_secretbox_open_easy(roomIn(plain), bytesAt(bytes.data()), bytes.size(), bytesAt(&nonce),
                                 bytesAt(key_.data())) != 0) {
    throw forgery();
  }
  return decode<StreamMessage>(plain);
}

}  // namespace berth
