// maui.cfg. Its defaults are those of Maui 3.3.
#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/import/translation.hpp"

namespace berth::commands {
namespace {

constexpr auto kNeedless = std::to_array<KeyRule>({
    {"RMCFG RMTYPE RMHOST RMPORT RMSERVER RMNAME RMTIMEOUT", "Berth is its own resource manager"},
    {"RMPOLLINTERVAL NODEPOLLFREQUENCY JOBAGGREGATIONTIME", "the scheduler runs on each event"},
    {"SERVERPORT", "the controller has its ControllerPort"},
    {"LOGFILE LOGDIR LOGLEVEL LOGFILEROLLDEPTH LOGFACILITY STATDIR CHECKPOINT* SERVERHOMEDIR",
     "Berth has logs and folders of its own"},
    {"RESDEPTH", "Berth has no tables of fixed size"},
    {"ADMIN3", "everybody may see the queue"},
    {"ADMINHOST", "admins can work from any enrolled host"},
    {"DEFERTIME DEFERCOUNT DEFERSTARTCOUNT", "a job that cannot be launched is tried three times, and then held"},
});

// Each is KEY=VALUE.
constexpr auto kAlreadySo = std::to_array<KeyRule>({
    {"AMCFG=TYPE=NONE AMTYPE=NONE", "there is no allocation manager"},
    {"SERVERMODE=NORMAL", "the controller has no other mode"},
    {"JOBNODEMATCHPOLICY=EXACTNODE", "a job always gets the nodes that it asks for"},
    {"RESERVATIONPOLICY=CURRENTHIGHEST", "priority reservations always go to the present top jobs"},
    {"ENFORCERESOURCELIMITS=ON ENFORCERESOURCELIMITS=TRUE", "jobs are always held to their limits"},
    {"NODEACCESSPOLICY=SHARED ENABLEMULTINODEJOBS=TRUE BACKFILLMETRIC=PROCS", "it is so in Berth"},
});

constexpr auto kRenamed = std::to_array<KeyRule>({
    {"SERVERHOST", "ControllerHost"},
    {"ADMIN1", "Admins"},
    {"ADMIN2", "Operators"},
    {"FSDEPTH", "FSDepth"},
    {"FSDECAY", "FSDecay"},
    {"BACKFILLPOLICY", "BackfillPolicy"},
    {"RESERVATIONDEPTH", "ReservationDepth"},
    {"BACKFILLDEPTH", "BackfillDepth"},
    {"NODEALLOCATIONPOLICY", "NodeAllocationPolicy"},
});

// A term of the priority has its own weight times that of its component.
struct Weight {
  std::string_view keys;
  std::string_view component;
  std::string_view name;
};

constexpr auto kWeights = std::to_array<Weight>({
    {"QUEUETIMEWEIGHT", "SERVICEWEIGHT", "QueueTimeWeight"},
    {"XFACTORWEIGHT", "SERVICEWEIGHT", "XFactorWeight"},
    {"TARGETXFACTORWEIGHT XFACTORTARGETWEIGHT", "TARGETWEIGHT", "TargetXFactorWeight"},
    {"USERWEIGHT", "CREDWEIGHT", "UserWeight"},
    {"GROUPWEIGHT", "CREDWEIGHT", "GroupWeight"},
    {"ACCOUNTWEIGHT", "CREDWEIGHT", "AccountWeight"},
    {"QOSWEIGHT", "CREDWEIGHT", "QOSWeight"},
    {"CLASSWEIGHT", "CREDWEIGHT", "PartitionWeight"},
    {"PROCWEIGHT", "RESWEIGHT", "ProcWeight"},
    {"NODEWEIGHT", "RESWEIGHT", "NodeWeight"},
    {"FSUSERWEIGHT UFSWEIGHT", "", "FSUserWeight"},
    {"FSGROUPWEIGHT GFSWEIGHT", "", "FSGroupWeight"},
    {"FSACCOUNTWEIGHT AFSWEIGHT", "", "FSAccountWeight"},
});

constexpr auto kParties = std::to_array<KeyRule>(
    {{"USERCFG", "UserName"}, {"GROUPCFG", "GroupName"}, {"ACCOUNTCFG", "AccountName"}, {"QOSCFG", "QOSName"}});

constexpr auto kReservationKeys = std::to_array<KeyRule>({
    {"STARTTIME", "StartTime"},
    {"ENDTIME", "EndTime"},
    {"DAYS", "Days"},
    {"TASKCOUNT", "TaskCount"},
    {"MAXTIME TIMELIMIT", "MaxTime"},
    {"HOSTLIST", "Nodes"},
    {"USERLIST", "Users"},
    {"GROUPLIST", "Groups"},
    {"ACCOUNTLIST", "Accounts"},
    {"QOSLIST", "QOS"},
});

std::string listOf(const std::string& text) { return replaceAll(replaceAll(text, ":", ","), " ", ","); }

class Maui {
 public:
  Translation run(const Source& file) {
    Translation translation{statementsOf(file)};
    translateEach(translation, [this](Statement& statement) { read(statement); });
    close(translation.closing);
    return translation;
  }

 private:
  void read(Statement& statement) {
    Words words = wordsIn(statement.text);
    if (words.size() < 2 && (words.empty() || words[0] != toUpper(words[0]))) {
      statement.needless.emplace_back("it sets nothing, and may be the rest of a comment");
      return;
    }
    const size_t open = words[0].find('[');
    const std::string key = toUpper(words[0].substr(0, open));
    const std::string name = open == std::string::npos ? "0" : replaceAll(words[0].substr(open + 1), "]", "");
    words.erase(words.begin());
    const std::string value = join(words, " ");
    const std::string_view reason = lookUp(kAlreadySo, key + "=" + replaceAll(value, " ", ""));
    if (!reason.empty() || !lookUp(kNeedless, key).empty()) {
      statement.needless.emplace_back(reason.empty() ? lookUp(kNeedless, key) : reason);
    } else if (key.ends_with("WEIGHT")) {
      readWeight(statement, key, value);
    } else if (key.ends_with("CFG")) {
      requirePlainName(name);
      readAttributes(statement, key, name, words);
    } else if (key.starts_with("SR")) {
      requirePlainName(name);
      readReservation(statement, name, key.substr(2), value);
    } else {
      readSetting(statement, key, value);
    }
  }

  void readSetting(Statement& statement, const std::string& key, const std::string& value) {
    const Words policy = splitFields(toUpper(value), ':');
    if (const std::string_view name = lookUp(kRenamed, key); !name.empty()) {
      statement.translate(setting(name, replaceAll(value, " ", ",")));
    } else if (key == "FSINTERVAL" || key == "XFMINWCLIMIT") {
      statement.translate(
          fmt::format("{}={}", key == "FSINTERVAL" ? "FSInterval" : "XFMinWCLimit", parseColonTime(value)));
    } else if (key == "LOGFILEMAXSIZE" && parseNumber(value)) {
      statement.translate(fmt::format("LogSize={}M", std::max<uint64_t>(parseNumber(value).value_or(0) >> 20, 1)));
    } else if (key == "FSPOLICY") {
      hasFairShare_ = !oneOf(value, {"dedicatedps", "psdedicated", "none", "[none]"}).contains("none");
      statement.remarks.emplace_back("see FSWeight, at the end");
    } else if (key == "PREEMPTPOLICY") {
      preemptMode_ = toUpper(oneOf(value, {"requeue", "cancel", "suspend"}));
      statement.remarks.emplace_back("see PreemptMode, at the end");
    } else if (key == "RESOURCELIMITPOLICY" && policy.size() == 3 && policy[1] == "ALWAYS" &&
               (policy[0] == "MEM" || policy[0] == "SWAP")) {
      statement.translate(setting(policy[0] == "MEM" ? "MemoryOveruse" : "SwapOveruse", policy[2]));
    } else {
      throw Error("Berth has nothing for {:.80} {:.80}", key, value);
    }
    if (!statement.lines.empty()) {
      given_.insert(key);
    }
  }

  void readWeight(Statement& statement, const std::string& key, const std::string& value) {
    const auto* term = std::ranges::find_if(
        kWeights, [&](const Weight& weight) { return std::ranges::contains(split(weight.keys, ' '), key); });
    const bool isComponent = key == "FSWEIGHT" || std::ranges::contains(kWeights, key, &Weight::component);
    const int64_t number = parseNice(value);
    if (term == kWeights.end() && !isComponent && number == 0) {
      statement.needless.emplace_back("it gives no weight");
    } else if ((term == kWeights.end() && !isComponent) ||
               (number < 0 && (isComponent || term->component != "RESWEIGHT"))) {
      throw Error("Berth's priority has no term like {:.80} {}", key, number);
    } else {
      weights_[isComponent ? key : std::string(term->name)] = number;
      statement.remarks.emplace_back("see the weights, at the end");
    }
  }

  void readAttributes(Statement& statement, const std::string& kind, const std::string& name, const Words& attributes) {
    if (kind != "CLASSCFG" && kind != "SRCFG" && lookUp(kParties, kind).empty()) {
      throw Error("Berth has nothing for {:.80}", kind);
    }
    for (const std::string& attribute : attributes) {
      const auto [written, value, _] = Assignment::of(attribute);
      const std::string key = toUpper(written);
      try {
        if (kind == "SRCFG") {
          readReservation(statement, name, key, value);
        } else if (kind == "CLASSCFG") {
          readClass(statement, name, key, value);
        } else {
          readParty(statement, std::string(lookUp(kParties, kind)), name, key, value);
        }
      } catch (const Error& error) {
        statement.unsupported.emplace_back(error.what());
      }
    }
  }

  void readQosFlag(Statement& statement, const std::string& name, const std::string& flag) {
    if (flag == "PREEMPTOR" || flag == "PREEMPTEE") {
      (flag == "PREEMPTOR" ? preemptors_ : preemptees_).insert(name);
      statement.remarks.push_back(flag + ": see the QOS at the end");
    } else if (flag == "IGNMAXJOB" || flag == "IGNMAXPROC") {
      exemptions_[name].emplace_back(flag == "IGNMAXJOB" ? "Jobs" : "CPUs");
      statement.translate(fmt::format("QOSName={} Exempt={}", name, join(exemptions_[name], ",")));
    } else {
      statement.unsupported.push_back("the flag " + flag);
    }
  }

  void readParty(Statement& statement, const std::string& kind, std::string name, const std::string& key,
                 const std::string& value) {
    const bool isQos = kind == "QOSName";
    name = isQos && name == "DEFAULT" ? kNormalQos : name;
    const auto add = [&](std::string_view option, const std::string& text) {
      statement.translate(fmt::format("{}={} {}", kind, name, setting(option, text)));
    };
    if (key == "PRIORITY" || (isQos ? key == "XFTARGET" : key == "FSTARGET")) {
      add(key, value);
    } else if (!isQos && (key == "QLIST" || key == "QDEF")) {
      add(key, listOf(value));
      qos_.insert_range(split(listOf(value), ','));
    } else if (key == "MAXJOB" || key == "MAXPROC") {
      // Of a soft and a hard limit, only the hard one can be kept.
      add(key == "MAXJOB" ? "GrpJobs" : "GrpCPUs", splitFields(value, ',').back());
      if (value.contains(',')) {
        throw Error("the soft limit of {}", key);
      }
    } else if (isQos && (key == "FLAGS" || key == "QFLAGS")) {
      for (const std::string& flag : split(toUpper(listOf(value)), ',')) {
        readQosFlag(statement, name, flag);
      }
    } else {
      throw Error("Berth has nothing for {:.80} here", key);
    }
  }

  void readClass(Statement& statement, const std::string& name, const std::string& key, const std::string& value) {
    const std::string flag = key == "FLAGS" || key == "JOBFLAGS" ? toUpper(value) : "";
    if (name == "DEFAULT" || (key != "PRIORITY" && flag != "PREEMPTOR" && flag != "PREEMPTEE")) {
      throw Error("Berth has nothing for {:.80}={:.80} of that class", key, value);
    }
    if (!std::ranges::contains(classOrder_, name)) {
      classOrder_.push_back(name);
    }
    Class& entry = classes_[name];
    entry.priority = flag.empty() ? parseNice(value) : entry.priority;
    entry.preempts = entry.preempts || flag == "PREEMPTOR";
    entry.yields = entry.yields || flag == "PREEMPTEE";
    statement.remarks.push_back(
        fmt::format("see partition {}, at the end{}", name,
                    flag == "PREEMPTOR" ? "; its jobs also go before those of other partitions" : ""));
  }

  void readReservation(Statement& statement, const std::string& name, const std::string& key,
                       const std::string& value) {
    const std::string_view option = lookUp(kReservationKeys, key);
    const bool wasWhole = partial_.insert(name).second;
    if (key == "PERIOD" && toUpper(value) == "DAY") {
      statement.needless.emplace_back("PERIOD: it is so in Berth");
      if (wasWhole) {
        partial_.erase(name);
      }
      return;
    }
    if (option.empty()) {
      throw Error("Berth's reservations have nothing for {:.80}", key);
    }
    const bool isTime = option.ends_with("Time");
    const Seconds time = isTime ? parseColonTime(value) : 0;
    const std::string text = isTime ? formatDuration(option == "MaxTime" ? time : time % 86400) : listOf(value);
    statement.translate(fmt::format("ReservationName={} {}", name, setting(option, text)));
    if (!statement.lines.empty()) {
      statement.lines.clear();
      reservations_[name][std::string(option)] = text;
      statement.remarks = {fmt::format("see reservation {}, at the end", name)};
      if (wasWhole) {
        partial_.erase(name);
      }
    }
  }

  [[nodiscard]] int64_t weight(std::string_view name, int64_t usual) const {
    const auto found = weights_.find(std::string(name));
    return found == weights_.end() ? usual : found->second;
  }

  void close(Words& lines) {
    lines = {"# The priority, with Maui's defaults. As there, one that would be below 1 is 1.", "PriorityBase=0",
             fmt::format("FSWeight={}", hasFairShare_ ? weight("FSWEIGHT", 1) : 0)};
    for (const Weight& term : kWeights) {
      lines.push_back(fmt::format(
          "{}={}", term.name, weight(term.name, term.name == "QueueTimeWeight" ? 1 : 0) * weight(term.component, 1)));
    }
    for (const auto& [key, line] :
         {std::pair("FSDEPTH", "FSDepth=8"), {"FSINTERVAL", "FSInterval=43200"}, {"FSDECAY", "FSDecay=1"}}) {
      if (!given_.contains(key)) {
        lines.emplace_back(line);
      }
    }
    qos_.insert_range(preemptors_);
    qos_.insert_range(preemptees_);
    for (const std::string& name : qos_) {
      Words victims(preemptees_.begin(), preemptees_.end());
      std::erase_if(victims, [&](const std::string& other) { return preemptors_.contains(other); });
      lines.push_back(
          fmt::format("QOSName={}{}{}", name,
                      preemptors_.contains(name) && !victims.empty() ? " Preempt=" + join(victims, ",") : "",
                      preemptees_.contains(name) ? " PreemptMode=" + preemptMode_ : ""));
    }
    for (const std::string& name : classOrder_) {
      const Class& entry = classes_[name];
      lines.push_back(fmt::format("PartitionName={} Nodes=ALL PriorityJobFactor={}{}{}", name, entry.priority,
                                  entry.preempts ? " PriorityTier=2" : "",
                                  entry.yields ? " PreemptMode=" + preemptMode_ : ""));
    }
    for (auto& [name, options] : reservations_) {
      options.insert({{"Days", "ALL"}, {"StartTime", "00:00:00"}, {"EndTime", "00:00:00"}});
      lines.push_back(fmt::format("{}ReservationName={} {}", partial_.contains(name) ? "# Only a part of it: " : "",
                                  name, join(wordsOf(options), " ")));
    }
  }

  struct Class {
    int32_t priority = 0;
    bool preempts = false;
    bool yields = false;
  };

  std::set<std::string> given_;
  std::map<std::string, int64_t> weights_;  // a component by Maui's name, and a term by Berth's
  bool hasFairShare_ = false;
  std::string preemptMode_ = "REQUEUE";
  std::set<std::string> qos_;  // Maui's exist once they are named
  std::set<std::string> preemptors_;
  std::set<std::string> preemptees_;
  std::map<std::string, Words> exemptions_;
  Words classOrder_;
  std::map<std::string, Class> classes_;
  std::map<std::string, Written> reservations_;
  std::set<std::string> partial_;  // those with a setting that has not been translated
};

}  // namespace

Translation fromMaui(const Source& file) { return Maui().run(file); }

}  // namespace berth::commands
