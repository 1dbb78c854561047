#pragma once

#include <libdeflate.h>

#include <optional>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/encoding.hpp"
#include "daemons/store/sql.hpp"

namespace berth {

inline int64_t crcOf(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

// From the row's first two columns, `crc` and `record`. Nothing if it is damaged.
template <typename Message>
std::optional<Message> readRecord(const Rows& row) {
  try {
    return row.number(0) == crcOf(row.bytes(1)) ? std::optional(decode<Message>(row.bytes(1))) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace berth
