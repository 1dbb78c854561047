#include "daemons/agent/step/cgroup.hpp"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdio>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::step {
namespace {

constexpr const char* kJobsUnit = "berth-jobs.service";
constexpr const char* kKeepersLeaf = "keepers";

// Returns false if there is no such file, as when its controller is off.
bool set(const fs::path& file, const std::string& value) {
  if (::access(file.c_str(), F_OK) != 0) {
    return false;
  }
  File(file, O_WRONLY).write(value);
  return true;
}

// A process that has been killed takes a moment to leave.
void removeFolder(const fs::path& folder) {
  for (int tries = 0; tries < 100 && ::rmdir(folder.c_str()) != 0 && set(folder / "cgroup.kill", "1"); ++tries) {
    ::usleep(1000);
  }
}

// Jobs cannot be in the agent's own unit: systemd before 254 cannot start that again while its cgroup has children with
// controllers. So the unit beside it delegates one. A cgroup that holds processes passes no controller on, so that
// unit's process moves down.
fs::path delegatedCgroup() {
  for (const std::string& line : split(readFile("/proc/self/cgroup"), '\n')) {
    const fs::path own = "/sys/fs/cgroup" + line.substr(3);
    fs::path jobs = own.parent_path() / kJobsUnit;
    if (line.starts_with("0::/") && own.extension() == ".service" && fs::exists(jobs / "cgroup.procs")) {
      fs::create_directory(jobs / kKeepersLeaf);
      for (const std::string& process : split(readFile(jobs / "cgroup.procs"), '\n')) {
        set(jobs / kKeepersLeaf / "cgroup.procs", process);
      }
      return jobs;
    }
  }
  return {};
}

// Returns 0 for each of the character devices, and 1 for all else.
std::vector<bpf_insn> denyingProgram(const std::vector<dev_t>& devices) {
  const auto load = [](uint8_t target, size_t offset) {
    return bpf_insn{BPF_LDX | BPF_MEM | BPF_W, static_cast<uint8_t>(target & 15U), BPF_REG_1,
                    static_cast<int16_t>(offset), 0};
  };
  const auto skipUnless = [](uint8_t source, unsigned value, int16_t count) {
    return bpf_insn{BPF_JMP | BPF_JNE, static_cast<uint8_t>(source & 15U), 0, count, static_cast<int32_t>(value)};
  };
  const auto answer = [](int32_t value) { return bpf_insn{BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, value}; };
  constexpr bpf_insn kExit{BPF_JMP | BPF_EXIT};
  std::vector<bpf_insn> program = {load(BPF_REG_2, offsetof(bpf_cgroup_dev_ctx, access_type)),
                                   {BPF_ALU64 | BPF_AND, BPF_REG_2, 0, 0, 0xFFFF},
                                   load(BPF_REG_3, offsetof(bpf_cgroup_dev_ctx, major)),
                                   load(BPF_REG_4, offsetof(bpf_cgroup_dev_ctx, minor))};
  for (const dev_t device : devices) {
    program.insert(program.end(),
                   {skipUnless(BPF_REG_2, BPF_DEVCG_DEV_CHAR, 4), skipUnless(BPF_REG_3, major(device), 3),
                    skipUnless(BPF_REG_4, minor(device), 2), answer(0), kExit});
  }
  program.insert(program.end(), {answer(1), kExit});
  return program;
}

int callBpf(int command, bpf_attr& attributes) {
  const auto result = static_cast<int>(::syscall(SYS_bpf, command, &attributes, sizeof attributes));
  if (result < 0) {
    throw systemError("confine", "the job to its GPUs");
  }
  return result;
}

}  // namespace

std::string prepareCgroupRoot(const std::string& configured, bool mayUseDelegated) {
  const fs::path root = configured.empty() && mayUseDelegated ? delegatedCgroup() : fs::path(configured);
  if (root.empty()) {
    return "";
  }
  struct statfs status{};
  if (::statfs(root.c_str(), &status) != 0 || status.f_type != CGROUP2_SUPER_MAGIC ||
      ::access(root.c_str(), W_OK) != 0) {
    throw Error("CgroupRoot {} is not a cgroup v2 folder that this user may write; make it, or leave the setting out",
                root.native());
  }
  for (const std::string& controller : split(trim(readFile(root / "cgroup.controllers")), ' ')) {
    if (controller == "memory" || controller == "cpuset") {
      set(root / "cgroup.subtree_control", "+" + controller);
    }
  }
  return root;
}

void settleKeeper(const std::string& root) {
  if (!root.empty()) {
    set(fs::path(root) / kKeepersLeaf / "cgroup.procs", "0");
  }
}

void removeCgroup(const std::string& root, const std::string& name) {
  if (!root.empty()) {
    removeFolder(fs::path(root) / name);
  }
}

Cgroup::Cgroup(fs::path folder) : folder_(std::move(folder)) {
  if (::mkdir(folder_.c_str(), 0755) != 0 && errno != EEXIST) {
    throw systemError("make", folder_.native());
  }
  ::chmod(folder_.c_str(), 0755);  // whatever the mask, since programs read their own limits here
}

// It delegates, so that the destructor runs if a limit is refused.
Cgroup::Cgroup(const std::string& root, const std::string& name, const std::vector<uint32_t>& cpus, Megabytes memory,
               Megabytes swap)
    : Cgroup(fs::path(root) / name) {
  if (!cpus.empty()) {
    set(folder_ / "cpuset.cpus", IndexSet::of(cpus).text());
  }
  limitsMemory_ = memory > 0 && set(folder_ / "memory.max", std::to_string(memory << 20));
  if (limitsMemory_) {
    set(folder_ / "memory.swap.max", std::to_string(swap << 20));
  }
}

Cgroup::~Cgroup() {
  try {
    removeFolder(folder_);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth-step: %s\n", error.what());
  }
}

void Cgroup::denyDevices(const Words& files) const {
  std::vector<dev_t> devices;
  for (const std::string& file : files) {
    struct stat status{};
    if (::stat(file.c_str(), &status) == 0 && S_ISCHR(status.st_mode)) {
      devices.push_back(status.st_rdev);
    }
  }
  if (devices.empty()) {
    return;
  }
  const std::vector<bpf_insn> program = denyingProgram(devices);
  bpf_attr loading{};
  bpf_attr attaching{};
  ::explicit_bzero(&loading, sizeof loading);  // braces clear only a union's first member
  ::explicit_bzero(&attaching, sizeof attaching);
  loading.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  loading.insn_cnt = static_cast<uint32_t>(program.size());
  loading.insns = reinterpret_cast<uintptr_t>(program.data());
  loading.license = reinterpret_cast<uintptr_t>("Apache-2.0");
  const File loaded = File::adopt(callBpf(BPF_PROG_LOAD, loading), "a device filter");
  const File target(folder_, O_RDONLY | O_DIRECTORY);
  attaching.target_fd = static_cast<uint32_t>(target.descriptor());
  attaching.attach_bpf_fd = static_cast<uint32_t>(loaded.descriptor());
  attaching.attach_type = BPF_CGROUP_DEVICE;
  attaching.attach_flags = BPF_F_ALLOW_MULTI;
  callBpf(BPF_PROG_ATTACH, attaching);
}

bool Cgroup::hasRunOutOfMemory() const {
  return limitsMemory_ && !readFile(folder_ / "memory.events").contains("\noom_kill 0\n");
}

std::pair<uint64_t, uint64_t> Cgroup::cpuTimes() const {
  const std::string text = readFile(folder_ / "cpu.stat");
  const auto timeOf = [&](std::string_view key) {
    return std::strtoull(&text.at(text.find(key) + key.size()), nullptr, 10);
  };
  return {timeOf("user_usec"), timeOf("system_usec")};
}

void Cgroup::killAll() const { set(folder_ / "cgroup.kill", "1"); }

}  // namespace berth::step
