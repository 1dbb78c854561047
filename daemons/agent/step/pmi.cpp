// A server for PMI-1 and PMI-2. What the tasks put is passed to every node at the next barrier.
#include <sys/socket.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/agent/step/mpi.hpp"
#include "daemons/agent/step/pmi_wire.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

class Pmi : public Mpi {
 public:
  Pmi(const StepBrief& brief, const TaskSetup& setup, Send send)
      : send_(std::move(send)),
        name_(fmt::format("{}.{}", brief.launch.job.id, brief.step.id)),
        size_(std::to_string(setup.nodeOfTask.size())),
        values_{{"PMI_process_mapping", describeMapping(setup.nodeOfTask)}, {"universeSize", size_}} {}

  File connect(size_t, uint32_t task, ChildPlan& plan) override {
    auto [ours, theirs] = socketPair();
    setBlocking(ours.descriptor(), true);
    setBlocking(theirs.descriptor(), true);
    Client& client = clients_.emplace_back(Client{std::to_string(task), std::move(ours)});
    client.ready = std::make_unique<loop::Ready>(client.socket.descriptor(), loop::Ready::kToRead,
                                                 [this, &client] { receive(client); });
    plan.descriptors[3] = theirs.descriptor();
    plan.environment["PMI_FD"] = "3";
    plan.environment["PMI_RANK"] = client.rank;
    plan.environment["PMI_SIZE"] = size_;
    plan.environment["PMI_JOBID"] = name_;
    return std::move(theirs);
  }

  void onFence(const Fence& all) override {
    const Words parts = splitFields(all.bytes, '\0');
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
      values_[parts[i]] = parts[i + 1];
    }
    arrived_ = 0;
    for (const Client& client : clients_) {
      answer(client, client.version == 2 ? "kvs-fence-response" : "barrier_out");
    }
  }

 private:
  struct Client {
    std::string rank;
    File socket;
    std::unique_ptr<loop::Ready> ready;
    std::string received;
    int version = 1;
    std::string thread;
    std::optional<std::string> awaited;  // a node attribute
  };

  void receive(Client& client) {
    std::array<char, 4096> buffer{};
    try {
      const std::string_view bytes = client.socket.read(buffer);
      client.ready->watch(!bytes.empty());
      client.received += bytes;
      while (std::optional<PmiRequest> request = takePmiRequest(client.received, client.version)) {
        client.thread = (*request)["thrid"];
        serve(client, *request);
      }
    } catch (const Error& error) {
      client.ready->watch(false);
      send_(Abort{1, fmt::format("task {}: {}", client.rank, error.what())});
    }
  }

  static void answer(const Client& client, const std::string& command, PmiReply rest = {}, const char* code = "0") {
    rest.insert(rest.begin(), {{"cmd", command}, {"rc", code}});
    if (!client.thread.empty()) {
      rest.insert(rest.begin() + 1, {"thrid", client.thread});
    }
    const std::string text = formatPmiReply(rest, client.version);
    ::send(client.socket.descriptor(), text.data(), text.size(), MSG_NOSIGNAL);
  }

  static PmiReply lookUp(const PmiRequest& values, const std::string& key) {
    const auto found = values.find(key);
    return found == values.end() ? PmiReply{{"found", "FALSE"}} : PmiReply{{"found", "TRUE"}, {"value", found->second}};
  }

  void serve(Client& client, PmiRequest& request) {
    const std::string& command = request["cmd"];
    if (command == "put" || command == "kvs-put") {
      values_[request["key"]] = request["value"];
      fresh_ += request["key"] + '\0' + request["value"] + '\0';
      answer(client, client.version == 2 ? "kvs-put-response" : "put_result");
    } else if (command == "barrier_in" || command == "kvs-fence") {
      if (++arrived_ == clients_.size()) {
        send_(Fence{std::exchange(fresh_, "")});
      }
    } else if (command == "abort") {
      send_(Abort{static_cast<int32_t>(parseNumber(request["exitcode"]).value_or(1) % 256),
                  fmt::format("task {} aborted the step. {}", client.rank, request["msg"])});
    } else if (client.version == 2) {
      serveSecond(client, request);
    } else {
      serveFirst(client, request);
    }
  }

  void serveFirst(Client& client, PmiRequest& request) {
    const std::string& command = request["cmd"];
    if (command == "init") {
      const bool isSecond = request["pmi_version"] == "2";
      answer(client, "response_to_init",
             {{"pmi_version", isSecond ? "2" : "1"}, {"pmi_subversion", isSecond ? "0" : "1"}});
      client.version = isSecond ? 2 : 1;
    } else if (command == "get_maxes") {
      answer(client, "maxes", {{"kvsname_max", "256"}, {"keylen_max", "64"}, {"vallen_max", "1024"}});
    } else if (command == "get_appnum") {
      answer(client, "appnum", {{"appnum", "0"}});
    } else if (command == "get_my_kvsname") {
      answer(client, "my_kvsname", {{"kvsname", name_}});
    } else if (command == "get_universe_size") {
      answer(client, "universe_size", {{"size", size_}});
    } else if (command == "get") {
      const auto found = values_.find(request["key"]);
      found == values_.end() ? answer(client, "get_result", {{"msg", "key_not_found"}}, "-1")
                             : answer(client, "get_result", {{"value", found->second}});
    } else if (command == "finalize") {
      answer(client, "finalize_ack");
    } else {
      throw Error("Berth's PMI has no '{:.40}'; spawning and name publishing need mpiexec",
                  printable(command + request["mcmd"]));
    }
  }

  void serveSecond(Client& client, PmiRequest& request) {
    const std::string& command = request["cmd"];
    const std::string response = command + "-response";
    if (command == "fullinit") {
      answer(client, response,
             {{"pmi-version", "2"},
              {"pmi-subversion", "0"},
              {"rank", client.rank},
              {"size", size_},
              {"appnum", "0"},
              {"debugged", "FALSE"},
              {"pmiverbose", "FALSE"}});
    } else if (command == "job-getid") {
      answer(client, response, {{"jobid", name_}});
    } else if (command == "kvs-get" || command == "info-getjobattr") {
      answer(client, response, lookUp(values_, request["key"]));
    } else if (command == "info-putnodeattr") {
      attributes_[request["key"]] = request["value"];
      answer(client, response);
      for (Client& other : clients_) {
        if (other.awaited == request["key"]) {
          other.awaited.reset();
          answer(other, "info-getnodeattr-response", lookUp(attributes_, request["key"]));
        }
      }
    } else if (command == "info-getnodeattr") {
      if (toUpper(request["wait"]) == "TRUE" && !attributes_.contains(request["key"])) {
        client.awaited = request["key"];
      } else {
        answer(client, response, lookUp(attributes_, request["key"]));
      }
    } else if (command == "finalize") {
      answer(client, response);
      client.version = 1;  // for the task's next program
    } else {
      answer(client, response, {{"errmsg", "Berth does not have this command"}}, "-1");
    }
  }

  Send send_;
  std::string name_;
  std::string size_;
  PmiRequest values_;
  PmiRequest attributes_;  // of this node
  std::string fresh_;      // since the last barrier
  size_t arrived_ = 0;
  std::list<Client> clients_;
};

}  // namespace

std::unique_ptr<Mpi> startPmi(const StepBrief& brief, const TaskSetup& setup, Send send) {
  return std::make_unique<Pmi>(brief, setup, std::move(send));
}

}  // namespace berth::step
