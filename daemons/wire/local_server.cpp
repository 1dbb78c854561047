#include "daemons/wire/local_server.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "common/error.hpp"
#include "daemons/host/users.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

constexpr size_t kBytesEach = size_t{128} << 20;
constexpr double kFirstCallWait = 30;
constexpr double kAccountLife = 60;

}  // namespace

LocalServer::LocalServer(const fs::path& socket, bool isPrivate, Handlers handlers)
    : handlers_(std::move(handlers)),
      connectionsEach_(static_cast<size_t>(::sysconf(_SC_OPEN_MAX)) / 4),
      listener_(listenLocally(socket, isPrivate ? 0600 : 0666), [this](File accepted) { admit(std::move(accepted)); }) {
}

const Caller& LocalServer::identify(uint32_t uid, uint32_t gid) {
  const auto [entry, isNew] = known_.try_emplace({uid, gid});
  if (isNew) {
    const std::optional<Account> account = findAccount(uid);
    entry->second.user = {uid, gid, account ? account->name : std::to_string(uid), groupName(gid)};
    for (const uint32_t group : account ? groupsOf(*account) : std::vector{gid}) {
      entry->second.groups.push_back(groupName(group));
    }
    if (!forgetting_.isSet()) {
      forgetting_.set(kAccountLife);
    }
  }
  return entry->second;
}

void LocalServer::admit(File socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      usage_[peer.uid].connections >= connectionsEach_) {
    return;
  }
  ++usage_[peer.uid].connections;
  const uint64_t id = ++lastClient_;
  Client& client = clients_[id];
  client.caller = identify(peer.uid, peer.gid);
  const auto onMessage = [this, id, &client](std::string_view call) {
    if (client.call > 0) {
      throw Error("a second call came before the first was answered");
    }
    client.deadline->cancel();
    client.call = call.size() + 1;
    handlers_.onCall(id, client.caller, call);
  };
  const auto onClosed = [this, id, &client](const std::string&) {
    Usage& usage = usage_[client.caller.user.uid];
    usage = {usage.connections - 1, usage.bytes - client.charged};
    clients_.erase(id);
    handlers_.onLeft(id);
  };
  const auto recharge = [this, &client] { charge(client); };
  client.connection =
      std::make_unique<Connection>(std::move(socket), kCallLimit, Connection::Handlers{onMessage, onClosed, recharge});
  client.connection->setOnBytes(recharge);
  client.deadline = std::make_unique<loop::Timer>([&client] { client.connection->close("it made no call"); });
  client.deadline->set(kFirstCallWait);
}

void LocalServer::charge(Client& client) {
  const size_t bytes = client.call + client.connection->unread() + client.connection->unsent();
  size_t& total = usage_[client.caller.user.uid].bytes;
  total += bytes - std::exchange(client.charged, bytes);
  if (total > kBytesEach && bytes > 4096) {
    client.connection->close("its user has too much in transit");
  }
}

void LocalServer::reply(uint64_t client, std::string_view bytes) {
  if (const auto found = clients_.find(client); found != clients_.end()) {
    found->second.call = 0;
    found->second.connection->send(bytes);
    charge(found->second);
  }
}

void LocalServer::dropAll() {
  clients_.clear();
  usage_.clear();
}

}  // namespace berth
