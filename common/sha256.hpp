#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/file.hpp"

struct evp_md_ctx_st;

namespace berth {

// Digests are in lower-case hexadecimal.
class Sha256 {
 public:
  Sha256();

  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);
std::string sha256OfFile(const fs::path& path);

}  // namespace berth
