/* Sorts the lines that gcc and clang write, and finds how each label is used. */
#include "counter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const PREFIXES[] = {"rep",   "repe",   "repz",   "repne", "repnz",    "lock",     "notrack", "bnd",
                                       "rex64", "data16", "addr32", "cs",    "xacquire", "xrelease", NULL};
static const char *const SECTIONS[] = {".section", ".text",       ".data",        ".bss",
                                       ".previous", ".popsection", ".pushsection", NULL};
static const char *const ALIGNMENTS[] = {".p2align", ".align", ".balign", NULL};
static const char *const BYTES[] = {".byte", ".value", ".word", ".short", NULL};
static const char *const WITHOUT_LABELS[] = {".loc", ".file", ".string", ".ascii", ".asciz", NULL};

bool begins(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

bool is_word(Word word, const char *text) {
  return word.start[0] == text[0] && strncmp(word.start, text, word.length) == 0 && !text[word.length];
}

bool is_among(Word word, const char *const *texts) {
  while (*texts && !is_word(word, *texts)) texts++;
  return *texts;
}

/* The symbol or mnemonic that starts here. */
Word word_at(const char *text) {
  const char *end = text;
  if (*text == '"' && (end = strchr(text + 1, '"'))) return (Word){text, end + 1 - text};
  for (end = text; isalnum((unsigned char)*end) || *end == '_' || *end == '.' || *end == '$' || *end & 0x80;) end++;
  return (Word){text, end - text};
}

Label *label_of(const Assembly *assembly, Word name) {
  size_t hash = 0;
  for (size_t i = 0; i < name.length; i++) hash = (hash ^ (unsigned char)name.start[i]) * 0x100000001b3;
  for (hash ^= hash >> 32;; hash++) {
    Label *slot = &assembly->labels[hash & (assembly->label_capacity - 1)];
    if (!slot->uses || (slot->name.length == name.length && memcmp(slot->name.start, name.start, name.length) == 0))
      return slot;
  }
}

static void grow_labels(Assembly *assembly) {
  Label *old = assembly->labels;
  size_t capacity = assembly->label_capacity;
  assembly->label_capacity = capacity ? 4 * capacity : 1024;
  assembly->labels = or_exit(calloc(assembly->label_capacity, sizeof *old));
  for (size_t i = 0; i < capacity; i++)
    if (old[i].uses) *label_of(assembly, old[i].name) = old[i];
  free(old);
}

static void note_use(Assembly *assembly, Word name, int use) {
  if (2 * assembly->label_count > assembly->label_capacity) grow_labels(assembly);
  Label *slot = label_of(assembly, name);
  if (!slot->uses) assembly->label_count++;
  *slot = (Label){name, slot->uses | use, use == DEFINED ? assembly->count : slot->line};
}

static void note_labels_in(Assembly *assembly, const char *text, int use) {
  while ((text = strstr(text, ".L"))) {
    Word name = word_at(text);
    note_use(assembly, name, use);
    text += name.length;
  }
}

static const char *after_blanks(const char *text) { return text + strspn(text, " \t;"); }

static Line parse_line(const char *text) {
  Line line = {.text = text, .kind = OTHER, .name = word_at(after_blanks(text))};
  const char *end = line.name.start + line.name.length;
  line.operands = after_blanks(end);
  if (line.name.length == 0) {
    /* An encoding such as {vex} may come before a mnemonic. */
    if (*end == '{') line.kind = INSTRUCTION;
  } else if (*end == ':') {
    line.kind = LABEL;
  } else if (*line.name.start == '.') {
    if (is_among(line.name, SECTIONS)) line.kind = SECTION;
    else if (is_among(line.name, ALIGNMENTS)) line.kind = ALIGNMENT;
    else if (is_among(line.name, BYTES)) line.kind = PREFIX;
    else if (is_word(line.name, ".size")) line.kind = SIZE;
  } else if (*line.operands != '=') {
    while (is_among(line.name, PREFIXES)) {
      line.repeats |= begins(line.name.start, "rep");
      line.name = word_at(line.operands);
      line.operands = after_blanks(line.name.start + line.name.length);
    }
    line.kind = line.name.length ? INSTRUCTION : PREFIX;
  }
  return line;
}

static void note_uses(Assembly *assembly, const Line *line) {
  if (line->kind == LABEL) note_use(assembly, line->name, DEFINED);
  else if (line->kind == INSTRUCTION && *line->name.start == 'j' && begins(line->operands, ".L"))
    note_use(assembly, word_at(line->operands), JUMPED_TO);
  else if (line->kind == INLINE) note_labels_in(assembly, line->text, ADDRESS_TAKEN);
  else if (is_word(line->name, ".type") && strstr(line->operands, "@function"))
    note_use(assembly, word_at(line->operands), FUNCTION);
  else if (line->name.length && !is_among(line->name, WITHOUT_LABELS))
    note_labels_in(assembly, line->operands, ADDRESS_TAKEN);
}

/* The lines point into `text`, whose line ends are overwritten. */
Assembly parse_assembly(char *text) {
  size_t most = 1;
  for (const char *at = text; (at = strchr(at, '\n')); at++) most++;
  Assembly assembly = {.lines = or_exit(calloc(most, sizeof(Line)))};
  grow_labels(&assembly);
  bool is_inline = false, is_debugging = false, is_intel = false;
  for (char *next; text; text = next) {
    if ((next = strchr(text, '\n'))) *next++ = '\0';
    Line line = parse_line(text);
    const char *first = after_blanks(text);
    if (strcmp(first, "#APP") == 0 || begins(first, "# Start of file scope inline")) is_inline = true;
    else if (strcmp(first, "#NO_APP") == 0 || begins(first, "# End of file scope inline")) is_inline = false;
    else if (is_inline) line.kind = *first && *first != '#' ? INLINE : OTHER;
    else if (line.kind == SECTION) is_debugging = begins(line.operands, ".debug");
    else if (is_word(line.name, ".intel_syntax")) is_intel = true;
    line.is_intel = is_intel;
    if (!is_debugging || is_inline) note_uses(&assembly, &line);
    assembly.lines[assembly.count++] = line;
  }
  return assembly;
}
