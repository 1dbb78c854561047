#include "daemons/wire/sockets.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "common/error.hpp"

namespace berth {
namespace {

constexpr int kFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

File newSocket(int family, const std::string& name) {
  const int descriptor = ::socket(family, SOCK_STREAM | kFlags, 0);
  if (descriptor < 0) {
    throw systemError("make a socket for", name);
  }
  return File::adopt(descriptor, name);
}

void setOption(const File& socket, int level, int option, int value) {
  ::setsockopt(socket.descriptor(), level, option, &value, sizeof value);
}

// A socket's path has to be short, so a long one goes through its open folder.
struct LocalAddress {
  File folder;
  sockaddr_un address{.sun_family = AF_UNIX};

  explicit LocalAddress(const fs::path& path) {
    std::string name = path;
    if (name.size() >= sizeof address.sun_path) {
      folder = File::adopt(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC), name);
      name = fmt::format("/proc/self/fd/{}/{}", folder.descriptor(), path.filename().native());
    }
    name.copy(address.sun_path, sizeof address.sun_path - 1);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Addresses resolve(const std::string& host, uint64_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw Error("cannot find the address of {}: {}", host, ::gai_strerror(error));
  }
  return {found, ::freeaddrinfo};
}

// IPv6's, which takes IPv4 too, unless the kernel has no IPv6.
std::string anyAddress() {
  return File::adopt(::socket(AF_INET6, SOCK_STREAM | kFlags, 0), "").descriptor() < 0 ? "0.0.0.0" : "::";
}

File listenOn(File socket, const std::string& name) {
  if (::listen(socket.descriptor(), SOMAXCONN) != 0) {
    throw systemError("listen on", name);
  }
  return socket;
}

// A peer whose host has gone is noticed within a few minutes.
void tune(const File& socket) {
  setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  setOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  setOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, 120);
  setOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, 30);
}

}  // namespace

File listenLocally(const fs::path& path, mode_t mode) {
  const fs::path draft = path.native() + "~";
  File socket = newSocket(AF_UNIX, path);
  ::unlink(draft.c_str());
  if (::bind(socket.descriptor(), LocalAddress(draft).get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(draft.c_str(), mode) != 0) {
    throw systemError("listen on", path.native());
  }
  socket = listenOn(std::move(socket), path);
  fs::rename(draft, path);
  return socket;
}

std::optional<File> connectLocally(const fs::path& path) {
  File socket = newSocket(AF_UNIX, path);
  return ::connect(socket.descriptor(), LocalAddress(path).get(), sizeof(sockaddr_un)) == 0
             ? std::optional(std::move(socket))
             : std::nullopt;
}

std::pair<File, File> socketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | kFlags, 0, ends.data()) != 0) {
    throw systemError("make", "a pair of sockets");
  }
  return {File::adopt(ends[0], "a socket"), File::adopt(ends[1], "a socket")};
}

File bindTcp(const std::string& address, const IndexSet& ports) {
  const std::string host = address.empty() ? anyAddress() : address;
  int error = 0;
  for (const uint32_t port : ports.empty() ? std::vector{0U} : ports.list()) {
    const Addresses found = resolve(host, port);
    File socket = newSocket(found->ai_family, host);
    setOption(socket, SOL_SOCKET, SO_REUSEADDR, ports.size() > 1 ? 0 : 1);
    setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(socket.descriptor(), found->ai_addr, found->ai_addrlen) == 0) {
      return socket;
    }
    error = errno;
  }
  throw systemError("listen on", fmt::format("{} port {}", host, ports.empty() ? "0" : ports.text()), error);
}

File listenTcp(const std::string& address, const IndexSet& ports) {
  File socket = bindTcp(address, ports);
  tune(socket);  // its connections inherit this
  return listenOn(std::move(socket), address);
}

File connectTcp(const std::string& host, uint64_t port, size_t attempt) {
  const Addresses found = resolve(host, port);
  std::vector<const addrinfo*> all;
  for (const addrinfo* each = found.get(); each != nullptr; each = each->ai_next) {
    all.push_back(each);
  }
  const addrinfo& chosen = *all.at(attempt % std::max<size_t>(all.size(), 1));
  File socket = newSocket(chosen.ai_family, host);
  tune(socket);
  if (::connect(socket.descriptor(), chosen.ai_addr, chosen.ai_addrlen) != 0 && errno != EINPROGRESS) {
    throw systemError("reach", fmt::format("{} port {}", host, port));
  }
  return socket;
}

std::optional<File> acceptFrom(const File& listener) {
  const int descriptor = ::accept4(listener.descriptor(), nullptr, nullptr, kFlags);
  return descriptor < 0 ? std::nullopt : std::optional(File::adopt(descriptor, "a connection"));
}

uint16_t portOf(const File& socket) {
  sockaddr_in6 address{};  // IPv4 has the port in the same place
  socklen_t size = sizeof address;
  ::getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

namespace {

std::string addressOf(int socket, decltype(&::getpeername) query) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  std::array<char, NI_MAXHOST> text{};
  if (query(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0) {
    ::getnameinfo(reinterpret_cast<sockaddr*>(&address), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  }
  const std::string_view name = text.data();
  return std::string(name.starts_with("::ffff:") ? name.substr(7) : name);
}

}  // namespace

std::string peerAddressOf(int socket) { return addressOf(socket, ::getpeername); }

std::string ownAddressOf(int socket) { return addressOf(socket, ::getsockname); }

bool isLoopback(const std::string& address) { return address.starts_with("127.") || address == "::1"; }

std::string hostName() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void setBlocking(int descriptor, bool blocks) {
  const int flags = ::fcntl(descriptor, F_GETFL);
  ::fcntl(descriptor, F_SETFL, blocks ? flags & ~O_NONBLOCK : flags | O_NONBLOCK);
}

std::string randomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0) {
    throw systemError("get", "random bytes");
  }
  return bytes;
}

}  // namespace berth
