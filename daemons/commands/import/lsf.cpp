// lsf.conf. LSF has its queues, hosts and policies in other files.
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/import/translation.hpp"

namespace berth::commands {
namespace {

constexpr auto kNeedless = std::to_array<KeyRule>({
    {"LSF_TOP LSF_CONFDIR LSB_CONFDIR LSF_ENVDIR LSB_SHAREDIR LSB_LOCALDIR LSF_BINDIR LSF_LIBDIR LSF_SERVERDIR "
     "LSF_MANDIR LSF_INCLUDEDIR LSF_MISC LSF_MACHDEP LSF_INDEP XLSF_* LSF_VERSION",
     "Berth has folders of its own"},
    {"LSF_LOGDIR LSF_LOG_MASK LSB_CMD_LOG* LSF_CMD_LOG* LSB_DEBUG* LSF_DEBUG* LSB_TIME_* LSF_TIME_*",
     "Berth has logs of its own"},
    {"LSF_LIM_PORT LSF_RES_PORT LSB_MBD_PORT LSB_SBD_PORT LSB_QUERY_PORT LSF_SERVER_HOSTS LSF_RSH LSF_STRIP_DOMAIN "
     "LSF_DISABLE_LSRUN LSF_API_* LSF_CALL_LIM_WITH_TCP",
     "each agent keeps a link to the controller"},
    {"LSF_AUTH LSF_EAUTH_*", "hosts have keys, and the kernel tells who a user is"},
    {"LSF_LICENSE_FILE LSF_ENTITLEMENT_FILE LSF_LIC_SCHED_HOSTS", "Berth needs no licence"},
    {"LSF_ENABLE_EGO LSF_EGO_* EGO_*", "systemd runs the daemons"},
    {"LSF_PROCESS_TRACKING LSF_LINUX_CGROUP_ACCT LSB_RESOURCE_ENFORCE LSB_MEMLIMIT_ENFORCE LSB_JOB_MEMLIMIT",
     "jobs are in cgroups, and held to their memory"},
    {"LSF_UNIT_FOR_LIMITS", "bsub reads it from lsf.conf, so keep that file in /etc or $LSF_ENVDIR"},
    {"LSB_SHORT_HOSTLIST LSB_BSUB_PARSE_SCRIPT", "it is so in Berth"},
});

void translateLine(Statement& statement) {
  const auto assignment = Assignment::of(statement.text);
  const std::string key = toUpper(trim(assignment.key));
  const std::string value = replaceAll(trim(assignment.value), "\"", "");
  if (key.contains("KEY") || key.contains("PASS")) {
    statement.text = key + "=...";
  }
  if (const std::string_view reason = lookUp(kNeedless, key); !reason.empty()) {
    statement.needless.emplace_back(reason);
  } else if (key == "LSF_MASTER_LIST") {
    statement.translate(setting("ControllerHost", join(wordsIn(value), ",")));
    if (wordsIn(value).size() > 1) {
      statement.remarks.emplace_back("standby controllers need a DatabaseURL");
    }
  } else if (key == "LSB_SHARED_RSRC_ENH" || key == "LSB_SKIP_FULL_HOSTS") {
    statement.translate(setting(key, value));
  } else if (key == "LSF_CLUSTER_NAME") {
    statement.translate(setting("ClusterName", value));
  } else if (key == "LSF_ADMINS") {
    statement.translate(setting("Admins", join(wordsIn(value), ",")));
  } else {
    throw Error("Berth has nothing for {:.80}", key);
  }
}

}  // namespace

Translation fromLsf(const Source& file) {
  Translation translation{statementsOf(file)};
  translateEach(translation, translateLine);
  return translation;
}

}  // namespace berth::commands
