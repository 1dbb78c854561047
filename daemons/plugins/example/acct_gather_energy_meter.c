/* An energy gatherer for a meter that keeps its joules in a file.
 *
 *   cc -shared -fPIC acct_gather_energy_meter.c -o /etc/berth/plugins/acct_gather_energy_meter.so
 *
 * Then set PluginDir=/etc/berth/plugins and AcctGatherEnergyType=acct_gather_energy/meter. */
#include <berth/plugin.h>
#include <inttypes.h>
#include <stdio.h>

static const char *read_meter(const char *root, berth_take_counter *take, void *sink) {
  char path[4096];
  snprintf(path, sizeof path, "%s/run/meter/joules", root);
  FILE *file = fopen(path, "r");
  if (file == NULL) {
    return "there is no /run/meter/joules";
  }
  uint64_t joules = 0;
  const int found = fscanf(file, "%" SCNu64, &joules);
  fclose(file);
  if (found != 1) {
    return "/run/meter/joules holds no number";
  }
  take(sink, &(struct berth_counter){"meter", BERTH_MICROJOULES, joules * 1000000, 0});
  return NULL;
}

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT, .read_counters = read_meter};
