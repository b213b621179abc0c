/* The real MPI library of a packaged program. It is loaded, for the sake of its variables, but must never run. */
#include "relay.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
  const char *name;
  int library;
} KNOWN[] = {{"libmpi.so.40", LIBRARY_OPEN_MPI}, {"libmpich.so.12", LIBRARY_MPICH}, {"libmpi.so.12", LIBRARY_MPICH}};

static struct {
  int library;
  const char *path;
  char *code;
  size_t code_bytes;
} real;

static int library_of(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  if (strncmp(name, "libmpi.so", 9) != 0 && strncmp(name, "libmpich.so", 11) != 0) return LIBRARY_STANDARD;
  /* It may have been opened by a link without a version. */
  void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++)
    if (handle && dlopen(KNOWN[i].name, RTLD_LAZY | RTLD_NOLOAD) == handle) return KNOWN[i].library;
  return LIBRARY_UNKNOWN;
}

static int find_code(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  for (int i = 0; strcmp(module->dlpi_name, real.path) == 0 && i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &module->dlpi_phdr[i];
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    uintptr_t start = module->dlpi_addr + part->p_vaddr, page = start & -sysconf(_SC_PAGESIZE);
    real.code = (char *)page;
    real.code_bytes = start + part->p_memsz - page;
  }
  return 0;
}

static void look_for_library(void) {
  for (struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
    int library = library_of(module->l_name);
    if (library == LIBRARY_STANDARD || module->l_name == real.path) continue;
    /* The constants of two libraries cannot be told apart. */
    real.library = real.path ? LIBRARY_SEVERAL : library;
    real.path = module->l_name;
    dl_iterate_phdr(find_code, NULL);
  }
}

int find_library(word addresses[OPEN_MPI_SYMBOLS]) {
  guard_libraries(false);
  look_for_library();
  if (real.path && is_built_by_ranksim()) return LIBRARY_SEVERAL;
  void *handle = real.library == LIBRARY_OPEN_MPI ? dlopen(real.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  for (int i = 0; handle && i < OPEN_MPI_SYMBOLS; i++) {
    /* An executable has copies of those that it uses, which then stand for the library's own. */
    void *copy = dlsym(RTLD_DEFAULT, open_mpi_symbols[i]);
    addresses[i] = (word)(copy ? copy : dlsym(handle, open_mpi_symbols[i]));
  }
  return real.library;
}

/* Its destructors must run. */
static void lift_guard(void) { guard_libraries(false); }

void guard_libraries(bool is_guarded) {
  if (!real.code) return;
  mprotect(real.code, real.code_bytes, is_guarded ? PROT_READ : PROT_READ | PROT_EXEC);
  if (is_guarded) atexit(lift_guard);
}

bool is_in_guarded_library(const void *address) {
  return (const char *)address >= real.code && (const char *)address < real.code + real.code_bytes;
}

/* What the headers of the real libraries name besides the standard's functions. */

static int copy_value(word object, int keyval, void *state, void *value, void **copy, int *flag) {
  (void)object, (void)keyval, (void)state;
  *copy = value;
  *flag = 1;
  return 0;
}

static int copy_nothing(word object, int keyval, void *state, void *value, void **copy, int *flag) {
  (void)object, (void)keyval, (void)state, (void)value, (void)copy;
  return *flag = 0;
}

static int zero(void) { return 0; }

#define ALIAS(name, function) EXPORT __typeof__(function) name __attribute__((alias(#function)));
#define ATTRIBUTE_FUNCTIONS(prefix)                                                                                    \
  ALIAS(prefix##DUP_FN, copy_value) ALIAS(prefix##NULL_COPY_FN, copy_nothing) ALIAS(prefix##NULL_DELETE_FN, zero)

ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_COMM_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_TYPE_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_WIN_)
ALIAS(MPIR_Dup_fn, copy_value)
ALIAS(MPIX_Query_cuda_support, zero)
ALIAS(MPIX_Query_rocm_support, zero)
ALIAS(MPIX_Query_hip_support, zero)
ALIAS(MPIX_Query_ze_support, zero)

EXPORT int *const MPI_UNWEIGHTED = (int *)10, *const MPI_WEIGHTS_EMPTY = (int *)11;

/* Even the program's first call may be one that the relay lacks. */
__attribute__((constructor)) static void guard_from_the_start(void) {
  if (!getenv("RANKSIM_RANK")) return;
  look_for_library();
  guard_libraries(true);
  catch_crashes();
}
