#pragma once

#include "daemons/wire/streams.hpp"

namespace berth {

// Encrypts and authenticates the messages between srun and one node, with the step's key. Unlike TLS it needs no
// handshake, which would take longer than all the rest of starting a step.
class Seal {
 public:
  enum class Side : uint8_t { kSrun, kNode };

  static std::string newKey();
  // A node's first message says in the clear which node it is.
  static std::string introduce(Seal& seal);
  static Seal meet(const std::string& key, std::string_view introduction);

  Seal(std::string key, uint32_t nodeIndex, Side side);

  [[nodiscard]] uint32_t nodeIndex() const { return nodeIndex_; }
  std::string close(const StreamMessage& message);
  // Throws if it is forged, repeated or out of order.
  StreamMessage open(std::string_view bytes);

 private:
  std::string key_;
  uint32_t nodeIndex_;
  Side side_;
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
};

}  // namespace berth
