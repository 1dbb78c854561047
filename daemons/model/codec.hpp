#pragma once

#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>
#include <variant>
#include <vector>

#include "common/error.hpp"
#include "daemons/model/encoding.hpp"

// How encoding.hpp's messages are written and read. A variant is a message with one field, numbered from 1.
namespace berth {
namespace codec {

constexpr size_t kListLimit = size_t{1} << 20;

template <typename Value, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

// Counts a struct's members, so that one cannot be left out of BERTH_FIELDS.
struct Anything {
  template <typename Value>
  operator Value() const;
};
template <typename Message, size_t... Places>
constexpr bool hasMembers(std::index_sequence<Places...>) {
  return requires { Message{(static_cast<void>(Places), Anything())...}; };
}

inline void requireSound(bool sound) {
  if (!sound) {
    throw Error("a message or record is malformed");
  }
}

struct Writer {
  std::string& bytes;
  protozero::pbf_writer& out;

  template <typename Message>
  void message(const Message& value) const {
    if constexpr (kIs<Message, std::variant>) {
      std::visit([&](const auto& chosen) { field(static_cast<uint32_t>(value.index() + 1), chosen, true); }, value);
    } else {
      value.fields([&](const auto&... members) {
        static_assert(!hasMembers<Message>(std::make_index_sequence<sizeof...(members) + 1>()));
        [[maybe_unused]] uint32_t number = 0;  // NOLINT(misc-const-correctness): unless there are no members
        (field(++number, members, false), ...);
      });
    }
  }

  void text(uint32_t number, std::string_view value, bool always) const {
    if (always || !value.empty()) {
      out.add_bytes(number, value.data(), value.size());
    }
  }

  template <typename Value>
  void field(uint32_t number, const Value& value, bool always) const {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      if (always || value != Value{}) {
        out.add_uint64(number, static_cast<uint64_t>(value));
      }
    } else if constexpr (std::is_same_v<Value, std::string>) {
      text(number, value, always);
    } else if constexpr (kIs<Value, Packed>) {
      text(number, value.bytes, always);
    } else if constexpr (kIs<Value, Interned>) {
      text(number, value.bytes(), always);
    } else if constexpr (kIs<Value, std::vector>) {
      for (const auto& item : value) {
        field(number, item, true);
      }
    } else if constexpr (kIs<Value, Lazy>) {
      if (value.packed()) {
        field(number, value.packed(), true);
      } else if (value) {
        field(number, *value, true);
      }
    } else if constexpr (kIs<Value, std::optional> || kIs<Value, Box>) {
      if (value) {
        field(number, *value, true);
      }
    } else {
      const size_t before = bytes.size();
      {
        protozero::pbf_writer inner(out, number);  // leaves nothing behind if it stays empty
        Writer{bytes, inner}.message(value);
      }
      text(number, "", always && bytes.size() == before);
    }
  }
};

struct Reader {
  protozero::pbf_reader in;

  template <typename Message>
  void message(Message& value) {
    while (in.next()) {
      if constexpr (kIs<Message, std::variant>) {
        choose(value, std::make_index_sequence<std::variant_size_v<Message>>());
      } else {
        value.fields([&](auto&... members) {
          [[maybe_unused]] uint32_t number = 0;  // NOLINT(misc-const-correctness): unless there are no members
          if (!((++number == in.tag() && (field(members), true)) || ...)) {
            in.skip();
          }
        });
      }
    }
    if constexpr (requires { value.isSound(); }) {
      requireSound(value.isSound());
    }
  }

  // A choice from a later release becomes the first one.
  template <typename Variant, size_t... Choices>
  void choose(Variant& value, std::index_sequence<Choices...>) {
    if (!((Choices + 1 == in.tag() && (field(value.template emplace<Choices>()), true)) || ...)) {
      in.skip();
    }
  }

  std::string_view text() {
    requireSound(in.wire_type() == protozero::pbf_wire_type::length_delimited);
    const protozero::data_view view = in.get_view();
    return {view.data(), view.size()};
  }

  template <typename Value>
  void field(Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      requireSound(in.wire_type() == protozero::pbf_wire_type::varint);
      const uint64_t number = in.get_uint64();
      value = static_cast<Value>(number);
      requireSound(static_cast<uint64_t>(value) == number);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = text();
    } else if constexpr (kIs<Value, Packed>) {
      value.bytes = text();
    } else if constexpr (kIs<Value, Interned> || kIs<Value, Lazy>) {
      value = Value::fromBytes(text());
    } else if constexpr (kIs<Value, std::vector>) {
      requireSound(value.size() < kListLimit);
      field(value.emplace_back());
    } else if constexpr (kIs<Value, std::optional> || kIs<Value, Box>) {
      field(value.emplace());
    } else {
      const std::string_view inner = text();
      Reader{{inner.data(), inner.size()}}.message(value);
    }
  }
};

}  // namespace codec

template <typename Message>
std::string encode(const Message& message) {
  static std::string bytes;  // keeps its room, so that the result is allocated once and is no larger than it has to be
  bytes.clear();
  protozero::pbf_writer out(bytes);
  codec::Writer{bytes, out}.message(message);
  return bytes;
}

template <typename Message>
Message decode(std::string_view bytes) {
  Message message{};
  try {
    codec::Reader{{bytes.data(), bytes.size()}}.message(message);
  } catch (const protozero::exception&) {
    codec::requireSound(false);
  }
  return message;
}

template <typename Message>
Interned<Message> Interned<Message>::fromBytes(std::string_view bytes) {
  // Never destroyed, since a static Interned may outlive it.
  static auto& pool = *new std::unordered_map<std::string_view, std::weak_ptr<const Entry>>();
  Interned result;
  if (const auto known = pool.find(bytes); known != pool.end()) {
    result.entry_ = known->second.lock();
    return result;
  }
  result.entry_.reset(new Entry{decode<Message>(bytes), std::string(bytes)}, [](const Entry* entry) {
    pool.erase(entry->bytes);
    delete entry;
  });
  pool.emplace(result.entry_->bytes, result.entry_);
  return result;
}

}  // namespace berth

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define BERTH_CODEC(Message)                            \
  template std::string encode<Message>(const Message&); \
  template Message decode<Message>(std::string_view)
// NOLINTEND(bugprone-macro-parentheses)
