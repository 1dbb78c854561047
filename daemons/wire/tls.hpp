#pragma once

#include "daemons/wire/connection.hpp"

struct ssl_ctx_st;
struct ssl_st;

// TLS 1.3 in which each side shows a key. Nobody signs the keys: the other side knows their fingerprints. So there is
// no authority to guard and no date to go wrong.
namespace berth {

class Identity {
 public:
  // An Ed25519 key, in hexadecimal.
  static std::string newKey();

  explicit Identity(const std::string& key);

  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

 private:
  friend class TlsTransport;

  std::shared_ptr<ssl_ctx_st> context_;
  std::string fingerprint_;
};

class TlsTransport : public Transport {
 public:
  // A server takes any key, and then decides by peer().
  static std::unique_ptr<TlsTransport> server(File socket, const Identity& identity);
  // A client says nothing to any but the expected one.
  static std::unique_ptr<TlsTransport> client(File socket, const Identity& identity, const std::string& expected);

  TlsTransport(File socket, const Identity& identity, std::string expected);

  size_t read(std::span<char> buffer) override;
  size_t write(std::string_view bytes) override;
  [[nodiscard]] bool needsToRead() const override { return needsToRead_; }
  [[nodiscard]] bool needsToWrite() const override { return needsToWrite_; }

  // The fingerprint of the other side's key.
  [[nodiscard]] const std::string& peer() const { return peer_; }

 private:
  // After a call that did not succeed. Throws unless it has to wait.
  int whatIsWanted();

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
  std::string expected_;
  std::string peer_;
  bool needsToRead_ = false;
  bool needsToWrite_ = false;
};

}  // namespace berth
