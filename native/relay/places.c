/* Where in its executable or its libraries a rank is. The simulator finds the source lines. */
#include "relay.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MODULES = 64 };

typedef struct {
  uintptr_t base, start, end;
  const char *path;
} Module;

static Module modules[MOST_MODULES];
static int module_count;

static int find_module(struct dl_phdr_info *info, size_t size, void *wanted) {
  (void)size;
  Module *module = wanted;
  for (int i = 0; i < info->dlpi_phnum; i++) {
    uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr, end = start + info->dlpi_phdr[i].p_memsz;
    if (info->dlpi_phdr[i].p_type != PT_LOAD || module->start < start || module->start >= end) continue;
    *module = (Module){info->dlpi_addr, start, end, info->dlpi_name};
    return 1;
  }
  return 0;
}

static Module module_at(const void *address) {
  static char executable[1024];
  Module module = {.start = (uintptr_t)address};
  dl_iterate_phdr(find_module, &module);
  bool is_executable = module.path && !module.path[0];
  if (is_executable && readlink("/proc/self/exe", executable, sizeof executable - 1) > 0) module.path = executable;
  return module;
}

const char *module_of(const void *address, uintptr_t *base) {
  Module module = module_at(address);
  *base = module.base;
  return module.path;
}

Place place_of(const void *address) {
  uintptr_t at = (uintptr_t)address;
  for (int i = 0; i < module_count; i++)
    if (at >= modules[i].start && at < modules[i].end) return (Place){i, at - modules[i].base, NULL};
  Module module = address && module_count < MOST_MODULES ? module_at(address) : (Module){0};
  if (!module.path) return (Place){-1, 0, NULL};
  modules[module_count] = module;
  return (Place){module_count++, at - module.base, module.path};
}
