// The admin's commands for the hosts' credentials.
#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

int administer(Administer::Action action, const Usage& usage, const Arguments& arguments) {
  const Words hosts = expandHosts(join(parseFlags({}, usage, arguments), ","));
  if (hosts.empty()) {
    throw Error("name the hosts, as in node[1-4],login");
  }
  if (const std::string text = Client().ask<Done>(Administer{action, hosts}).text; !text.empty()) {
    fmt::print("{}\n", text);
  }
  return 0;
}

}  // namespace

int invite(const Arguments& arguments) {
  return administer(Administer::Action::kInvite,
                    {"berth invite HOSTS\n\nPrints an invitation with which each of the hosts can enrol once, within "
                     "the hour. Keep it secret.",
                     "berth invite node1 | ssh root@node1 berth enrol\nberth invite node[1-64],login > invitation"},
                    arguments);
}

int rotate(const Arguments& arguments) {
  return administer(
      Administer::Action::kRotate,
      {"berth rotate HOSTS\n\nEach host makes a new key, now or when it is next in touch. Its jobs go on.",
       "berth rotate node[1-64]"},
      arguments);
}

int revoke(const Arguments& arguments) {
  return administer(Administer::Action::kRevoke,
                    {"berth revoke HOSTS\n\nTheir keys are refused from now on. Their jobs go on if they enrol again "
                     "within NodeTimeout.",
                     "berth revoke node7"},
                    arguments);
}

}  // namespace berth::commands
