#pragma once

#include "buildtools/patch/tree/tree.hpp"

// The OpenPGP keys that a tree trusts. gpg runs in a home of its own, so the user's keys and settings play no part.
namespace berth::patch {

struct Key {
  std::string fingerprint;
  std::string name;
  std::string problem;  // "expired", "revoked" or empty
};

std::vector<Key> trustedKeys(const Tree& tree);

// Takes the public part of each key in `text`, armoured or not. For a known key, it takes the news.
std::vector<Key> trustKeys(const Tree& tree, std::string_view text);

// `name` is a fingerprint, its last 8 digits or more, or a part of the key's name.
Key revokeKey(const Tree& tree, const std::string& name);

// Returns the signer's fingerprint. Throws unless its key is trusted and still valid.
std::string requireTrustedSignature(const Tree& tree, std::string_view text, std::string_view signature);

}  // namespace berth::patch
