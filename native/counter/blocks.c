/* Adds each basic block's length to the count.
 *
 * Most functions never name %r11, and gcc is told not to. They keep the count in it and only store it, which touches no
 * flag and delays nothing. It is loaded again wherever other code may have run. The other functions add in memory. */
#include "counter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NOWHERE ((size_t)-1)
/* The 128 bytes below the stack pointer may hold a function's variables. */
#define PAST_RED_ZONE(code) "\tleaq -128(%%rsp), %%rsp\n" code "\tleaq 128(%%rsp), %%rsp\n"

typedef enum { IN_REGISTER_ONLY, IN_REGISTER, IN_MEMORY, IN_MEMORY_KEEPING_FLAGS } Addition;

/* What goes before a line, in this order. */
typedef struct {
  bool marks_main, loads;
  long instructions;
  Addition addition;
  /* The line that ends the block whose instructions these are. */
  size_t exit;
  const Cost *call;
  /* The bytes that one round of a repeated string instruction moves. */
  int item_size;
} Insertion;

/* The walk through one function. */
typedef struct {
  const Assembly *assembly;
  Insertion *insertions;
  size_t at;
  bool has_register, must_mark_main;
  /* Whether %r11 may differ from the count, and where to load it so that a loop that follows does not. */
  bool is_stale;
  size_t load_at;
  /* The open block: its first place for an insertion, its first place where the flags are dead, and its length. */
  size_t start, flags_dead_at;
  long instructions;
  /* The linker rewrites an access to thread-local storage as a whole, so nothing may go inside one. */
  bool has_tls;
} Walk;

static bool has_stem(Word mnemonic, const char *const *stems) {
  if (is_among(mnemonic, stems)) return true;
  return mnemonic.length > 1 && strchr("bwlq", mnemonic.start[--mnemonic.length]) && is_among(mnemonic, stems);
}

static bool is_call(const Line *line) { return has_stem(line->name, (const char *const[]){"call", NULL}); }

static bool leaves_block(const Line *line) {
  return *line->name.start == 'j' || has_stem(line->name, (const char *const[]){"call", "ret", NULL});
}

/* Whether nothing can read the flags as they are before this instruction. */
static bool kills_flags(const Line *line) {
  static const char *const stems[] = {"cmp",    "test",   "add",     "sub",     "and",      "or",       "xor",
                                      "neg",    "call",   "ret",     "comiss",  "comisd",   "ucomiss",  "ucomisd",
                                      "vcomiss", "vcomisd", "vucomiss", "vucomisd", NULL};
  return has_stem(line->name, stems);
}

static bool names_r11(const char *text) {
  for (const char *at = text; (at = strpbrk(at, "rR")); at++)
    if (begins(at + 1, "11") && (at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_'))) return true;
  return false;
}

/* The cost of the library's function that this instruction calls, or jumps to as a function's last act. */
static const Cost *callee_cost(const Assembly *assembly, const Line *line) {
  if (!is_call(line) && !begins(line->name.start, "jmp")) return NULL;
  const char *target = line->operands + strspn(line->operands, "*[");
  bool is_indirect = target != line->operands;
  if (begins(target, "QWORD PTR ")) target += strlen("QWORD PTR ");
  Word name = word_at(target);
  /* Without the GOT, an indirect call goes through a variable of that name. */
  if (is_indirect && !begins(target + name.length, "@GOTPCREL")) return NULL;
  return label_of(assembly, name)->uses & DEFINED ? NULL : cost_of(name);
}

static int item_size_of(const Line *line) {
  if (!begins(line->name.start, "movs") && !begins(line->name.start, "stos")) return 0;
  char suffix = line->name.start[4];
  return suffix == 'q' ? 8 : suffix == 'l' || suffix == 'd' ? 4 : suffix == 'w' ? 2 : 1;
}

static void close_block(Walk *walk) {
  if (walk->start != NOWHERE) {
    bool can_add = !walk->has_register && walk->flags_dead_at != NOWHERE;
    Insertion *insertion = &walk->insertions[can_add ? walk->flags_dead_at : walk->start];
    insertion->instructions = walk->instructions;
    insertion->exit = walk->at;
    insertion->addition = walk->has_register ? IN_REGISTER : can_add ? IN_MEMORY : IN_MEMORY_KEEPING_FLAGS;
    walk->instructions = 0;
  }
  walk->start = walk->flags_dead_at = NOWHERE;
  walk->has_tls = false;
}

static void open_block(Walk *walk, size_t at) {
  if (walk->start != NOWHERE) return;
  walk->start = at;
  size_t early = walk->load_at == NOWHERE ? at : walk->load_at;
  walk->insertions[early].loads = walk->is_stale && walk->has_register;
  walk->insertions[early].marks_main = walk->must_mark_main;
  walk->is_stale = walk->must_mark_main = false;
  walk->load_at = NOWHERE;
}

static void lose_register(Walk *walk) {
  close_block(walk);
  walk->is_stale = true;
  walk->load_at = NOWHERE;
}

static void pass_label(Walk *walk, size_t at) {
  Word name = walk->assembly->lines[at].name;
  /* gcc's bounds of a region with a handler are in the exception table, but nothing jumps to them. */
  if (begins(name.start, ".LEH")) return;
  int uses = label_of(walk->assembly, name)->uses;
  if (!begins(name.start, ".L") || uses & (FUNCTION | ADDRESS_TAKEN)) {
    lose_register(walk);
  } else if (uses & JUMPED_TO) {
    close_block(walk);
    if (walk->load_at == NOWHERE) walk->load_at = at;
  }
}

static void pass_instruction(Walk *walk, size_t at) {
  const Line *lines = walk->assembly->lines, *line = &lines[at];
  /* An indirect jump must land on this instruction itself. */
  if (is_word(line->name, "endbr64")) {
    walk->instructions++;
    walk->load_at = NOWHERE;
    return;
  }
  bool repeats = line->repeats;
  while (lines[at - 1].kind == PREFIX) repeats |= lines[--at].repeats;
  open_block(walk, at);
  walk->instructions += !begins(line->name.start, "nop");
  walk->has_tls |= strstr(line->operands, "@tls") || strstr(line->operands, "@TLS");
  if (walk->flags_dead_at == NOWHERE && !walk->has_tls && kills_flags(line)) walk->flags_dead_at = at;

  Insertion *insertion = &walk->insertions[at];
  insertion->item_size = repeats ? item_size_of(line) : 0;
  const Cost *cost = callee_cost(walk->assembly, line);
  if (cost) walk->instructions += cost->instructions;
  if (cost && cost->growth != FIXED) insertion->call = cost;
  if (is_call(line) || insertion->item_size) lose_register(walk);
  else if (leaves_block(line)) close_block(walk);
}

/* Inline assembly counts as its lines, once. It may leave anything in %r11. Returns the last of its lines. */
static size_t pass_inline(Walk *walk, size_t at, size_t end) {
  const Line *lines = walk->assembly->lines;
  open_block(walk, at);
  size_t last = at;
  for (; at < end && (lines[at].kind == INLINE || lines[at].kind == OTHER); at++) {
    if (lines[at].kind != INLINE) continue;
    last = at;
    walk->instructions += isalpha((unsigned char)*lines[at].name.start) && *lines[at].operands != ':';
  }
  lose_register(walk);
  return last;
}

/* Whether the code that follows this line goes on from %r11 without loading it. */
static bool trusts_register(const Walk *walk, size_t at, size_t end) {
  for (at++; at < end && !walk->insertions[at].loads; at++)
    if (walk->insertions[at].instructions) return true;
  return false;
}

/* A block that only leads forward within its function can leave the store to a later one. Every loop still has one. */
static bool can_put_off_storing(const Walk *walk, size_t exit, size_t end) {
  const Line *line = &walk->assembly->lines[exit];
  if (line->kind == LABEL) return trusts_register(walk, exit - 1, end);
  if (line->kind != INSTRUCTION || *line->name.start != 'j' || !begins(line->operands, ".L")) return false;
  size_t target = label_of(walk->assembly, word_at(line->operands))->line;
  return target > exit && trusts_register(walk, target, end) &&
         (begins(line->name.start, "jmp") || trusts_register(walk, exit, end));
}

static void plan_function(const Assembly *assembly, Insertion *insertions, size_t first, size_t end) {
  const Line *lines = assembly->lines;
  Walk walk = {.assembly = assembly, .insertions = insertions, .has_register = true, .start = NOWHERE};
  walk.must_mark_main = is_word(lines[first].name, "main");
  for (size_t at = first; at < end; at++) {
    if (lines[at].kind != INSTRUCTION && lines[at].kind != INLINE) continue;
    /* With -fsplit-stack, the linker and the runtime rely on the exact instructions of the prologue. */
    if (strstr(lines[at].text, "__morestack")) return;
    if (names_r11(lines[at].text)) walk.has_register = false;
  }
  for (size_t at = first; at < end; at++) {
    Kind kind = lines[at].kind;
    walk.at = at;
    if (kind == LABEL) pass_label(&walk, at);
    else if (kind == INSTRUCTION) pass_instruction(&walk, at);
    else if (kind == INLINE) at = pass_inline(&walk, at, end);
    else if (kind == SECTION) walk.load_at = NOWHERE;
    else if (kind == ALIGNMENT && walk.start == NOWHERE && walk.load_at == NOWHERE) walk.load_at = at;
  }
  close_block(&walk);
  for (size_t at = first; at < end; at++) {
    Insertion *block = &insertions[at];
    if (block->addition == IN_REGISTER && can_put_off_storing(&walk, block->exit, end))
      block->addition = IN_REGISTER_ONLY;
  }
}

/* The line with the function's size, which comes after any part of it in another section. */
static size_t end_of_function(const Assembly *assembly, size_t first) {
  Word name = assembly->lines[first].name;
  size_t at = first;
  for (; at < assembly->count; at++) {
    const Line *line = &assembly->lines[at];
    if (line->kind == SIZE && word_at(line->operands).length == name.length &&
        memcmp(line->operands, name.start, name.length) == 0)
      break;
  }
  return at;
}

static void write_addition(Addition addition, long count, FILE *out) {
  if (addition == IN_REGISTER_ONLY) fprintf(out, "\tleaq %ld(%%r11), %%r11\n", count);
  else if (addition == IN_REGISTER) fprintf(out, "\tleaq %ld(%%r11), %%r11\n\tmovq %%r11, %%gs:0\n", count);
  else if (addition == IN_MEMORY) fprintf(out, "\taddq $%ld, %%gs:0\n", count);
  else
    fprintf(out,
            PAST_RED_ZONE("\tpushq %%r11\n\tmovq %%gs:0, %%r11\n\tleaq %ld(%%r11), %%r11\n"
                          "\tmovq %%r11, %%gs:0\n\tpopq %%r11\n"),
            count);
}

/* Before a call, %r11 and the flags are free, and the arguments are in their registers. */
static void write_growth(Growth growth, FILE *out) {
  if (growth == BY_BYTES) fputs("\tmovq %rdx, %r11\n\tshrq $4, %r11\n", out);
  else fprintf(out, "\tbsrq %%rsi, %%r11\n\timulq %%rsi, %%r11\n\timulq $%d, %%r11\n", SORTING_STEP);
  fputs("\taddq %r11, %gs:0\n", out);
}

static void write_insertion(const Insertion *insertion, bool is_intel, FILE *out) {
  if (!insertion->marks_main && !insertion->loads && !insertion->instructions && !insertion->call &&
      !insertion->item_size)
    return;
  if (is_intel) fputs("\t.att_syntax\n", out);
  if (insertion->marks_main) fputs("\tmovq $1, %gs:8\n", out);
  if (insertion->loads) fputs("\tmovq %gs:0, %r11\n", out);
  if (insertion->instructions) write_addition(insertion->addition, insertion->instructions, out);
  if (insertion->call) write_growth(insertion->call->growth, out);
  if (insertion->item_size)
    fprintf(out,
            PAST_RED_ZONE("\tpushfq\n\tpushq %%rcx\n\timulq $%d, %%rcx\n\tshrq $4, %%rcx\n\taddq %%rcx, %%gs:0\n"
                          "\tpopq %%rcx\n\tpopfq\n"),
            insertion->item_size);
  if (is_intel) fputs("\t.intel_syntax noprefix\n", out);
}

/* `return MPI_Send(...)` compiles to a jump, which leaves the relay no address to find the call's line by. */
static bool jumps_to_mpi(const Line *line) {
  if (line->kind != INSTRUCTION || !begins(line->name.start, "jmp")) return false;
  const char *target = line->operands + strspn(line->operands, "*");
  return begins(target, "MPI_") || begins(target, "PMPI_");
}

/* No MPI function has more than seven arguments on the stack, and seven words leave the stack aligned for a call. */
static void write_as_call(const Line *line, bool has_unwinding, FILE *out) {
  if (line->is_intel) fputs("\t.att_syntax\n", out);
  for (int i = 0; i < 7; i++) fprintf(out, "\tpushq 56(%%rsp)\n%s", has_unwinding ? "\t.cfi_adjust_cfa_offset 8\n" : "");
  fprintf(out, "\tcall %s\n\taddq $56, %%rsp\n", line->operands);
  fputs(has_unwinding ? "\t.cfi_adjust_cfa_offset -56\n\tret\n" : "\tret\n", out);
  if (line->is_intel) fputs("\t.intel_syntax noprefix\n", out);
}

void write_counted(const Assembly *assembly, FILE *out) {
  const Line *lines = assembly->lines;
  Insertion *insertions = or_exit(calloc(assembly->count, sizeof *insertions));
  bool has_code = false, has_main = false, has_unwinding = false;
  for (size_t at = 0; at < assembly->count; at++) {
    if (lines[at].kind != LABEL || !(label_of(assembly, lines[at].name)->uses & FUNCTION)) continue;
    size_t end = end_of_function(assembly, at);
    plan_function(assembly, insertions, at, end);
    has_code = true;
    at = end;
  }
  for (size_t at = 0; at < assembly->count; at++) {
    has_main |= insertions[at].marks_main;
    write_insertion(&insertions[at], lines[at].is_intel, out);
    if (strstr(lines[at].text, "\t.cfi_startproc")) has_unwinding = true;
    if (strstr(lines[at].text, "\t.cfi_endproc")) has_unwinding = false;
    if (jumps_to_mpi(&lines[at])) write_as_call(&lines[at], has_unwinding, out);
    else fprintf(out, "%s\n", lines[at].text);
  }
  if (has_code) fputs("\t.section .data.rel.ro,\"aw\"\n\t.p2align 3\n\t.quad " RELAY_SYMBOL "\n", out);
  /* A study must know before any run whether a program's time can vary. */
  if (has_main) fputs("\t.section .ranksim.counted,\"\"\n\t.byte 1\n", out);
  free(insertions);
}
