#include "daemons/wire/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

constexpr size_t kKeySize = 32;
constexpr size_t kRecordSize = 16384;

void check(bool worked) {
  if (!worked) {
    throw Error("OpenSSL cannot set up TLS: {}", orEmpty(ERR_reason_error_string(ERR_get_error())));
  }
}

// Empty for a key of another kind.
std::string fingerprintOf(const EVP_PKEY* key) {
  std::string bytes(kKeySize, '\0');
  size_t size = bytes.size();
  const bool isKnown = key != nullptr && EVP_PKEY_get_id(key) == EVP_PKEY_ED25519 &&
                       EVP_PKEY_get_raw_public_key(key, reinterpret_cast<unsigned char*>(bytes.data()), &size) == 1;
  return isKnown ? sha256(bytes) : "";
}

}  // namespace

std::string Identity::newKey() { return toHex(randomBytes(kKeySize)); }

Identity::Identity(const std::string& key) : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  const std::string secret = fromHex(key);
  if (secret.size() != kKeySize || toHex(secret) != key) {
    throw Error("the key is damaged");
  }
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> pair(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, reinterpret_cast<const unsigned char*>(secret.data()),
                                   kKeySize),
      EVP_PKEY_free);
  // TLS wants the key in a certificate, though nothing else in that is read.
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  SSL_CTX* context = context_.get();
  check(context != nullptr && pair && certificate && X509_set_pubkey(certificate.get(), pair.get()) == 1 &&
        X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0) != nullptr &&
        X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0) != nullptr &&
        X509_sign(certificate.get(), pair.get(), nullptr) > 0 &&
        SSL_CTX_use_certificate(context, certificate.get()) == 1 && SSL_CTX_use_PrivateKey(context, pair.get()) == 1 &&
        SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_max_cert_list(context, 4096);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  fingerprint_ = fingerprintOf(pair.get());
}

TlsTransport::TlsTransport(File socket, const Identity& identity, std::string expected)
    : Transport(std::move(socket)), session_(nullptr, SSL_free), expected_(std::move(expected)) {
  // OpenSSL goes on to check that the peer has the secret half of this key.
  SSL_CTX_set_cert_verify_callback(
      identity.context_.get(),
      [](X509_STORE_CTX* store, void*) {
        const auto* session =
            static_cast<SSL*>(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
        auto& self = *static_cast<TlsTransport*>(SSL_get_app_data(session));
        self.peer_ = fingerprintOf(X509_get0_pubkey(X509_STORE_CTX_get0_cert(store)));
        return !self.peer_.empty() && (SSL_is_server(session) == 1 || self.peer_ == self.expected_) ? 1 : 0;
      },
      nullptr);
  session_.reset(SSL_new(identity.context_.get()));
  check(session_ && SSL_set_fd(session_.get(), descriptor()) == 1 && SSL_set_app_data(session_.get(), this) == 1);
}

std::unique_ptr<TlsTransport> TlsTransport::server(File socket, const Identity& identity) {
  auto transport = std::make_unique<TlsTransport>(std::move(socket), identity, "");
  SSL_set_accept_state(transport->session_.get());
  return transport;
}

std::unique_ptr<TlsTransport> TlsTransport::client(File socket, const Identity& identity, const std::string& expected) {
  auto transport = std::make_unique<TlsTransport>(std::move(socket), identity, expected);
  SSL_set_connect_state(transport->session_.get());
  return transport;
}

int TlsTransport::whatIsWanted() {
  const int cause = errno;
  const int wanted = SSL_get_error(session_.get(), 0);
  if (wanted == SSL_ERROR_WANT_READ || wanted == SSL_ERROR_WANT_WRITE) {
    return wanted;
  }
  const bool isEnd = ERR_GET_REASON(ERR_peek_error()) == SSL_R_UNEXPECTED_EOF_WHILE_READING;
  std::string text = isEnd ? "" : orEmpty(ERR_reason_error_string(ERR_peek_error()));
  text = wanted == SSL_ERROR_SYSCALL && cause != 0 ? std::generic_category().message(cause) : text;
  ERR_clear_error();
  errno = cause;
  if (!expected_.empty() && !peer_.empty() && peer_ != expected_) {
    throw Error("its key is not that of the controller with which this host was enrolled");
  }
  throw Error("{}", text.empty() ? "the other side closed the connection" : text);
}

// Only whole records are taken from the socket, so that none waits unseen inside OpenSSL.
size_t TlsTransport::read(std::span<char> buffer) {
  size_t total = 0;
  needsToWrite_ = false;
  for (size_t count = 0; buffer.size() - total >= kRecordSize; total += count) {
    errno = 0;
    if (SSL_read_ex(session_.get(), &buffer[total], buffer.size() - total, &count) != 1) {
      if (total > 0) {  // an end or a failure shows again at the next read
        ERR_clear_error();
      } else {
        needsToWrite_ = whatIsWanted() == SSL_ERROR_WANT_WRITE;
      }
      break;
    }
  }
  return total;
}

size_t TlsTransport::write(std::string_view bytes) {
  size_t count = 0;
  errno = 0;
  needsToRead_ =
      SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) != 1 && whatIsWanted() == SSL_ERROR_WANT_READ;
  return count;
}

}  // namespace berth
