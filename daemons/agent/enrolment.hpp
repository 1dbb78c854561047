#pragma once

#include "daemons/wire/uplink.hpp"

// The host's credential, in its spool.
namespace berth::agent {

bool isEnrolled(const fs::path& spool);
Credential loadCredential(const fs::path& spool);
void saveCredential(const fs::path& spool, const Credential& credential);

// Trades an invitation for a credential.
void enrol(const fs::path& spool, const std::string& node, const Invitation& invitation);

}  // namespace berth::agent
