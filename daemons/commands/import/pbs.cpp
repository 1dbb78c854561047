// mom_priv/config, of PBS or Torque.
#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/import/translation.hpp"

namespace berth::commands {
namespace {

constexpr auto kNeedless = std::to_array<KeyRule>({
    {"$logevent $loglevel $log_* $varattr", "Berth has logs of its own"},
    {"$usecp $rcpcmd $spool_as_final_name $nospool_dir_list", "jobs write their output where it belongs"},
    {"$restricted $pbsclient $timeout $status_update_time $check_poll_time $min_check_poll $max_check_poll",
     "each agent keeps a link to the controller"},
    {"$restrict_user_maxsysid $restrict_user_exceptions", "Berth ends no processes but its jobs'"},
    {"$enforce", "jobs are held to their CPUs and memory"},
    {"$down_on_error", "a node is drained while its health check fails"},
    {"$apbasil_protocol $alps_release_* $alps_confirm_* $login_node $reporter_mom", "the ALPS plugin finds that out"},
});

constexpr auto kRenamed = std::to_array<KeyRule>({
    {"$vnode_per_numa_node", "vnode_per_numa_node"},
    {"$alps_client $apbasil_path", "AlpsClient"},
    {"$prologalarm", "PrologEpilogTimeout"},
    {"$node_check_script", "HealthCheckProgram"},
});

// Torque counts it in polls of its status.
constexpr uint64_t kSecondsInPoll = 45;

}  // namespace

Translation fromPbsMom(const Source& file) {
  Translation translation{statementsOf(file)};
  Words servers;
  const bool namesServer = std::ranges::any_of(
      translation.statements, [](const Statement& each) { return toLower(each.text).starts_with("$pbsserver"); });
  translateEach(translation, [&](Statement& statement) {
    Words words = wordsIn(statement.text);
    words.resize(2);
    const std::string key = toLower(words[0]);
    const std::string& value = words[1];
    if (const std::string_view reason = lookUp(kNeedless, key); !reason.empty()) {
      statement.needless.emplace_back(reason);
    } else if (const std::string_view name = lookUp(kRenamed, key); !name.empty()) {
      statement.translate(setting(name, value));
    } else if (key == "$clienthost" && (namesServer || !servers.empty())) {
      statement.needless.emplace_back("only the controller speaks to an agent");
    } else if (key == "$pbsserver" || key == "$clienthost") {
      servers.push_back(value.substr(0, value.find(':')));
      statement.translate(setting("ControllerHost", join(servers, ",")));
    } else if (key == "$max_load" || key == "$ideal_load") {
      statement.translate("NodeName=DEFAULT " + setting(key == "$max_load" ? "MaxLoad" : "IdealLoad", value));
      statement.remarks.emplace_back("it holds for the NodeName lines after it");
    } else if (key == "$node_check_interval" && isNumber(value)) {
      statement.translate(fmt::format("HealthCheckInterval={}", parseCount(value) * kSecondsInPoll));
    } else {
      throw Error("Berth has nothing for {:.80}{}", words[0], key == "$restrict_user" ? "; see pam_berth" : "");
    }
  });
  return translation;
}

}  // namespace berth::commands
