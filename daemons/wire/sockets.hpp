#pragma once

#include <optional>

#include "common/file.hpp"
#include "daemons/model/index_set.hpp"

// Every socket from here is closed on exec and does not block.
namespace berth {

// Takes the place of any socket that is there, in one step.
File listenLocally(const fs::path& path, mode_t mode);
// Nothing, with errno set, if nobody is there to accept.
std::optional<File> connectLocally(const fs::path& path);
std::pair<File, File> socketPair();

// On all addresses if none is given, and on the first free port of `ports`, or any if that is empty.
File bindTcp(const std::string& address, const IndexSet& ports);
File listenTcp(const std::string& address, const IndexSet& ports);
// Only begins to connect. Each `attempt` takes the next of the host's addresses.
File connectTcp(const std::string& host, uint64_t port, size_t attempt = 0);

// Nothing, with errno set, if nobody is waiting.
std::optional<File> acceptFrom(const File& listener);

uint16_t portOf(const File& socket);
std::string peerAddressOf(int socket);
std::string ownAddressOf(int socket);
bool isLoopback(const std::string& address);
std::string hostName();

void setBlocking(int descriptor, bool blocks);
// From the kernel's generator.
std::string randomBytes(size_t count);

}  // namespace berth
