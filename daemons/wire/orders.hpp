#pragma once

#include "daemons/model/inventory.hpp"
#include "daemons/wire/calls.hpp"

// What passes between the controller, a node's agent, and the berth-step process that keeps an attempt there. Any order
// may come twice and any report may be lost: when a link is made, both sides say again where things stand.
namespace berth {

struct Launch {
  Job job;  // without its run
  Allocation allocation;
  Share share;
  std::optional<Payload> payload;  // on the node that runs the script
  // On a machine, what the login host has to claim before the script starts.
  std::vector<Place> places;
  std::string protocol;
  BERTH_FIELDS(job, allocation, share, payload, places, protocol)
};

struct Terminate {
  JobState why = JobState::kPending;
  BERTH_FIELDS(why)
};

struct SetTimeLimit {
  Seconds limit = kUnlimited;
  BERTH_FIELDS(limit)
};

struct LaunchStep {
  uint32_t id = 0;
  uint32_t nodeIndex = 0;
  Resources resources;
  Rendezvous rendezvous;
  uint64_t tasks = 0;
  uint64_t cpusPerTask = 0;
  Sampling sampling;
  BERTH_FIELDS(id, nodeIndex, resources, rendezvous, tasks, cpusPerTask, sampling)
};

// The result is stored.
struct Forget {
  BERTH_FIELDS()
};

// Its time limit stands still too.
struct Pause {
  bool isPaused = false;
  BERTH_FIELDS(isPaused)
};

// The job has been preempted, and its grace begins.
struct GiveNotice {
  BERTH_FIELDS()
};

// Their results are stored.
struct ForgetSteps {
  std::vector<uint32_t> steps;  // sorted
  BERTH_FIELDS(steps)
};

// Answered with a Holding that has a Measurement.
struct TakeMeasurement {
  uint64_t inquiry = 0;
  BERTH_FIELDS(inquiry)
};

struct Order {
  using Body = std::variant<Unknown, Launch, Terminate, Signal, SetTimeLimit, LaunchStep, Forget, Pause, GiveNotice,
                            ForgetSteps, TakeMeasurement>;

  Attempt attempt;
  Body body;
  std::optional<uint32_t> segment;  // on a host that is split
  BERTH_FIELDS(attempt, body, segment)
};

// What a step has used on one node.
struct StepUse {
  uint32_t id = 0;
  int32_t status = 0;
  Seconds ranFor = 0;
  Consumption used;
  BERTH_FIELDS(id, status, ranFor, used)
};

struct Measurement {
  uint64_t inquiry = 0;
  std::vector<StepUse> steps;
  BERTH_FIELDS(inquiry, steps)
};

// Where an attempt stands on one node.
struct Holding {
  enum class Phase : uint8_t { kHeld, kOver, kNeverArrived };
  enum class Cause : uint8_t {
    kNone,
    kScriptEnded,
    kTerminated,
    kTimeLimit,
    kOutOfMemory,
    kBadJob,        // it could not start, and would not on another node
    kLaunchFailed,  // it could not start here
    kLost,
    kOutOfSwap,
  };

  Attempt attempt;
  Phase phase = Phase::kHeld;
  Cause cause = Cause::kNone;
  int32_t status = 0;
  std::string problem;
  std::string nodeFault;  // a reason to drain the node
  Seconds ranFor = 0;
  uint32_t stepsSeen = 0;  // every step below this has started here, or never will
  std::vector<uint32_t> steps;
  std::vector<StepUse> endedSteps;  // until they are forgotten
  // Once it is over. The rest is what no step has: more CPU time, the peak of them all, and the node's counters.
  Box<Consumption> script;
  Box<Consumption> rest;
  Box<Measurement> measurement;  // only once
  std::optional<uint32_t> segment;
  bool hasReleasedClaim = false;
  BERTH_FIELDS(attempt, phase, cause, status, problem, nodeFault, ranFor, stepsSeen, steps, endedSteps, script, rest,
               measurement, segment, hasReleasedClaim)
};

// The first message of a link. TLS has shown which key the agent has.
struct Hello {
  uint32_t protocol = 0;
  std::string version;
  std::string node;
  std::string invitation;  // only to enrol
  BERTH_FIELDS(protocol, version, node, invitation)
};

// How an agent would serve.
struct Offering {
  bool isPerNuma = false;
  std::vector<Segment> segments;
  bool isLogin = false;
  std::string version;  // of a login host's Berth
  BERTH_FIELDS(isPerNuma, segments, isLogin, version)

  bool operator==(const Offering&) const = default;
  [[nodiscard]] bool isSound() const { return segments.size() <= NodeKind::kSegmentLimit && version.size() <= 80; }
};

// It comes first on a link, and again after a change or a Recall.
struct Registration {
  // Changes when the host boots or its spool is lost. While it stays the same, an attempt that is not listed, and that
  // the controller has not had forgotten, never started.
  std::string incarnation;
  Hardware hardware;
  std::vector<Holding> holdings;
  Offering offering;
  Box<Inventory> inventory;
  BERTH_FIELDS(incarnation, hardware, holdings, offering, inventory)
};

struct Health {
  std::string problem;
  BERTH_FIELDS(problem)
};

// A command's call or its reply, on the way through an agent.
struct Relayed {
  uint64_t client = 0;
  Caller caller;
  std::string bytes;
  BERTH_FIELDS(client, caller, bytes)
};

struct ClientLeft {
  uint64_t client = 0;
  BERTH_FIELDS(client)
};

// Down with no key, it asks for a new one. Up, it offers one; down again, it accepts that.
struct NextKey {
  std::string fingerprint;
  BERTH_FIELDS(fingerprint)
};

// Sent again when the configuration changes.
struct Welcome {
  Words settings;
  uint64_t firstCpu = 0;     // keeps nodes that share a host apart
  uint64_t epoch = 0;        // no link outlasts it
  Seconds silenceLimit = 0;  // after which to look for another controller
  Words controllers;         // if there can be several
  BERTH_FIELDS(settings, firstCpu, epoch, silenceLimit, controllers)
};

struct Heartbeat {
  bool isQuiet = false;  // it needs no Vitals in answer
  BERTH_FIELDS(isQuiet)
};

// It is answered with a Build.
struct Renew {
  bool restarts = false;  // if the daemon is stale
  bool insists = false;   // even if it is not
  BERTH_FIELDS(restarts, insists)
};

// Asks an agent to start a berth-patcher.
struct Summon {
  std::string member;
  BERTH_FIELDS(member)
};

struct Stop {
  BERTH_FIELDS()
};

// The host serves other nodes than when it registered.
struct Recall {
  BERTH_FIELDS()
};

// Why the host does not serve as it has offered to. Its link stays.
struct Objection {
  std::string cause;
  BERTH_FIELDS(cause)
};

// No job has these any more.
struct ReleaseClaims {
  std::vector<uint64_t> ids;
  BERTH_FIELDS(ids)
};

using Upward =
    std::variant<Unknown, Hello, Registration, Holding, Health, Vitals, Relayed, ClientLeft, NextKey, Build, Inventory>;
using Downward = std::variant<Unknown, Refusal, Welcome, Order, Heartbeat, Relayed, NextKey, Stop, Renew, Summon,
                              Recall, Objection, ReleaseClaims>;

// What one of the system's CPUs is a part of.
struct CpuPlace {
  uint32_t core = 0;
  uint32_t socket = 0;
  uint32_t numaNode = 0;  // by the system's number
  BERTH_FIELDS(core, socket, numaNode)
};

// How the node measures jobs.
struct Metering {
  SeriesSet series = 0;  // that have a plugin
  Sampling defaults;
  bool usesCgroup = false;
  std::string gathererSocket;
  std::string runner;
  std::string profilePlugin;
  std::string whyNoProfiles;
  std::string profileFolder;
  bool makesUserFolders = false;  // as root, since the node's own file names that folder
  BERTH_FIELDS(series, defaults, usesCgroup, gathererSocket, runner, profilePlugin, whyNoProfiles, profileFolder,
               makesUserFolders)
};

// How a login host reaches its machine.
struct MachineAccess {
  std::string runner;
  std::string plugin;
  std::string client;
  std::string mark;  // tells this cluster's claims from those of others
  BERTH_FIELDS(runner, plugin, client, mark)
};

// All that a keeper has to know about its node.
struct KeeperSetup {
  std::string node;
  std::string socket;
  std::string scriptFolder;
  std::string cgroupRoot;
  std::string controllerAddress;
  // The system's number for each of the node's CPUs, over and over if it claims more. Empty if jobs are not bound.
  std::vector<uint32_t> cpus;
  Words gpuDevices;
  std::string prolog;
  std::string epilog;
  Seconds prologTimeout = 0;
  Seconds killWait = 0;
  Seconds unkillableTimeout = 0;
  IndexSet propagatedLimits;
  uint64_t firstUserId = 0;
  uint64_t swapPercent = 0;
  std::vector<CpuPlace> places;  // by the system's numbers
  Metering metering;
  std::vector<uint32_t> numaNodes;  // that its jobs' memory comes from; empty for any
  MachineAccess machine;
  BERTH_FIELDS(node, socket, scriptFolder, cgroupRoot, controllerAddress, cpus, gpuDevices, prolog, epilog,
               prologTimeout, killWait, unkillableTimeout, propagatedLimits, firstUserId, swapPercent, places, metering,
               numaNodes, machine)
};

// A keeper answers with a Holding: at once when an agent connects (of job 0 if it is idle), and then at each change.
using ToKeeper = std::variant<Unknown, KeeperSetup, Order>;

}  // namespace berth
