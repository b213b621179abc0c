/* The counter stands in for the assembler, and makes a compiler's x86-64 code count its own instructions at %gs:0. */
#ifndef RANKSIM_COUNTER_H
#define RANKSIM_COUNTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Every counted object needs this symbol of the relay's, so that it cannot be linked into a program with no %gs. */
#define RELAY_SYMBOL "ranksim_counted_code_needs_libmpi_abi"

typedef struct {
  const char *start;
  size_t length;
} Word;

typedef enum {
  OTHER,
  LABEL,
  SECTION,
  ALIGNMENT,
  /* The .size directive. */
  SIZE,
  /* A prefix on a line of its own, or bytes that may be one. Nothing may come between it and its instruction. */
  PREFIX,
  INSTRUCTION,
  /* A line of the program's own inline assembly, which is never looked into or changed. */
  INLINE
} Kind;

typedef struct {
  const char *text;
  Kind kind;
  /* The label, the directive or the mnemonic. */
  Word name;
  const char *operands;
  bool repeats, is_intel;
} Line;

/* How a label is used, other than by debugging information. */
enum { DEFINED = 1, FUNCTION = 2, JUMPED_TO = 4, ADDRESS_TAKEN = 8 };

typedef struct {
  Word name;
  int uses;
  /* The line that defines it. */
  size_t line;
} Label;

typedef struct {
  Line *lines;
  size_t count;
  /* An open hash table, whose capacity is a power of two. */
  Label *labels;
  size_t label_count, label_capacity;
} Assembly;

/* What a call into a library costs beyond its fixed count. */
typedef enum { FIXED, BY_BYTES, BY_SORTING } Growth;

/* qsort's own instructions for n items, divided by n log2 n. */
enum { SORTING_STEP = 28 };

typedef struct {
  const char *name;
  int instructions;
  Growth growth;
} Cost;

/* as.c */
void *or_exit(void *allocated);

/* assembly.c */
Assembly parse_assembly(char *text);
Word word_at(const char *text);
bool is_word(Word word, const char *text);
bool is_among(Word word, const char *const *texts);
bool begins(const char *text, const char *start);
/* An unknown label has no uses. */
Label *label_of(const Assembly *assembly, Word name);

/* costs.c */
const Cost *cost_of(Word function);

/* blocks.c */
void write_counted(const Assembly *assembly, FILE *out);

#endif
