#pragma once

#include <span>

#include "daemons/host/flags.hpp"

namespace berth::commands {

struct Entry {
  std::string_view name;
  int (*run)(const Arguments&);
  std::string_view summary;
  int usageStatus = 1;
};

// Runs the command that the program was called by, or that its first argument names.
int runProgram(std::span<const Entry> entries, int count, char** words);

// Each starts with the command's name, and goes to standard error.
void inform(std::string_view text);
void complain(std::string_view text);

// For a command that takes no operands.
void parseOnlyFlags(const Flags& flags, const Usage& usage, const Arguments& arguments);

// A copy of standard input, output or error.
File ownStream(int descriptor);
// With this program's streams and terminal. The caller reaps it.
pid_t startInForeground(Command command);

int sacct(const Arguments& arguments);
int sacctmgr(const Arguments& arguments);
int salloc(const Arguments& arguments);
int sbatch(const Arguments& arguments);
int scancel(const Arguments& arguments);
int scontrol(const Arguments& arguments);
int seff(const Arguments& arguments);
int sinfo(const Arguments& arguments);
int sprio(const Arguments& arguments);
int squeue(const Arguments& arguments);
int sreport(const Arguments& arguments);
int srun(const Arguments& arguments);
int sshare(const Arguments& arguments);
int sstat(const Arguments& arguments);

int why(const Arguments& arguments);
int pbsnodes(const Arguments& arguments);
int qdel(const Arguments& arguments);
int qmgr(const Arguments& arguments);
int qstat(const Arguments& arguments);
int qsub(const Arguments& arguments);

int badmin(const Arguments& arguments);
int bhosts(const Arguments& arguments);
int bjobs(const Arguments& arguments);
int bkill(const Arguments& arguments);
int bqueues(const Arguments& arguments);
int bsub(const Arguments& arguments);
int lsadmin(const Arguments& arguments);

int diagnose(const Arguments& arguments);
int showq(const Arguments& arguments);

int config(const Arguments& arguments);
int importFiles(const Arguments& arguments);
int vnodes(const Arguments& arguments);
int up(const Arguments& arguments);
int invite(const Arguments& arguments);
int revoke(const Arguments& arguments);
int rotate(const Arguments& arguments);

}  // namespace berth::commands
