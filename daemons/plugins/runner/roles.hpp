#pragma once

// What berth-plugins can be started for. Each has its master on standard input, and ends when that closes.
namespace berth::plugins {

// For an agent. Its keepers' socket listens on standard output, and standard error is a CallWatch.
void gather();
// For one job's keeper.
void profile();
// For the controller.
void writeCompletions();

// For a login host. Standard input is a file with a MachineTask.
void takeInventory();
void makeClaim();
void releaseClaims();

}  // namespace berth::plugins
