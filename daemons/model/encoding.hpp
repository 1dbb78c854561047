#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Plain structs travel and are stored in Protocol Buffers' wire format. A struct names its members once more in
// BERTH_FIELDS, and a member's place in that list is its field number. So a released list only grows, at its end.
// Zero and empty members are left out, and unknown fields are skipped.
#define BERTH_FIELDS(...)                           \
  template <typename Visit>                         \
  void fields([[maybe_unused]] Visit visit) {       \
    visit(__VA_ARGS__);                             \
  }                                                 \
  template <typename Visit>                         \
  void fields([[maybe_unused]] Visit visit) const { \
    visit(__VA_ARGS__);                             \
  }

namespace berth {

// codec.hpp defines these, for the few files that instantiate them.
template <typename Message>
std::string encode(const Message& message);
// Throws on malformed bytes.
template <typename Message>
Message decode(std::string_view bytes);

// A message that stays encoded until somebody needs it.
template <typename Message>
struct Packed {
  std::string bytes;

  [[nodiscard]] Message open() const { return decode<Message>(bytes); }
};

template <typename Message>
Packed<Message> pack(const Message& message) {
  return {encode(message)};
}

// A message that never changes. Equal ones share their memory, and so have the same address. For one thread only.
template <typename Message>
class Interned {
 public:
  Interned() = default;
  explicit Interned(const Message& message) : Interned(fromBytes(encode(message))) {}
  static Interned fromBytes(std::string_view bytes);

  const Message& operator*() const { return entry_ ? entry_->message : blank(); }
  const Message* operator->() const { return &**this; }
  [[nodiscard]] std::string_view bytes() const { return entry_ ? entry_->bytes : std::string_view(); }

 private:
  struct Entry {
    Message message;
    std::string bytes;
  };

  static const Message& blank() {
    static const Message message{};
    return message;
  }

  std::shared_ptr<const Entry> entry_;
};

// An optional value that takes only a pointer's room while it is absent.
template <typename Value>
class Box : public std::unique_ptr<Value> {
 public:
  Box() = default;
  Box(Value value) : std::unique_ptr<Value>(std::make_unique<Value>(std::move(value))) {}
  Box(const Box& other) : Box(other ? Box(*other) : Box()) {}
  Box(Box&&) noexcept = default;
  Box& operator=(Box other) noexcept {
    this->swap(other);
    return *this;
  }
  ~Box() = default;

  Value& emplace() { return *(*this = Box(Value{})); }
};

// A Box that is decoded only when somebody looks into it. For large parts that most readers pass over.
template <typename Message>
class Lazy {
 public:
  Lazy() = default;
  Lazy(Message message) : opened_(std::move(message)) {}
  static Lazy fromBytes(std::string_view bytes) {
    Lazy result;
    result.packed_.emplace(std::string(bytes));
    return result;
  }

  explicit operator bool() const { return packed_ || opened_; }
  [[nodiscard]] const Message* get() const { return opened().get(); }
  const Message* operator->() const { return get(); }
  const Message& operator*() const { return *opened(); }
  // An empty one gets a blank message.
  Message& edit() { return opened() ? *opened_ : opened_.emplace(); }
  // Nothing once it has been looked into.
  [[nodiscard]] const std::optional<Packed<Message>>& packed() const { return packed_; }

 private:
  const Box<Message>& opened() const {
    if (packed_) {
      opened_ = packed_->open();
      packed_.reset();
    }
    return opened_;
  }

  mutable std::optional<Packed<Message>> packed_;
  mutable Box<Message> opened_;
};

}  // namespace berth
