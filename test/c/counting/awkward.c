/* Code that an insertion in the wrong place would break. It is built as a shared library, for the forms of TLS. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread long shared_tls = 3;
static __thread long own_tls[2] = {4, 5};
static volatile sig_atomic_t signals;
static long early;

__attribute__((constructor)) static void construct(void) { early = getenv("PATH") ? 7 : 8; }
static void handle(int number) { signals += number; }
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static long doubled(long n) { return 2 * n; }
#ifdef __code_model_large__
#define resolved doubled /* The linker has no indirect functions in this model. */
#else
__attribute__((used)) static long (*resolve(void))(long) { return doubled; }
long resolved(long) __attribute__((ifunc("resolve")));
#endif

__asm__(".macro twice register\n addq \\register, \\register\n.endm");

__attribute__((noinline)) static long assembly(long n) {
  long pid = 39;
  __asm__(".rept 3\n twice %0\n.endr" : "+r"(n)::"cc");
  __asm__(".intel_syntax noprefix\n add rax, 5\n.att_syntax" : "+a"(n)::"cc");
  __asm__ volatile("syscall" : "+a"(pid)::"rcx", "r11", "memory");
  __asm__ goto("testq %0, %0; jnz %l1" ::"r"(n) : "cc" : nonzero);
  return -1;
nonzero:
  return n;
}

__attribute__((noinline)) static long large_frame(int n) {
  volatile char frame[100000];
  frame[n] = 9;
  return frame[n];
}

#ifndef __clang__
static long nested(long n) {
  __label__ out;
  long sum = 0;
  void add(long i) {
    if ((sum += i) > n) goto out;
  }
  void (*volatile call)(long) = add;
  for (long i = 0;; i++) call(i);
out:
  return sum;
}
#else
static long nested(long n) { return n; }
#endif

void report(int n) {
  int items[50];
  long sum = 0;
  struct { long words[40]; } block = {{0}}, copy;
  for (int i = 0; i < 50; i++) items[i] = i * 37 % 50 + (own_tls[i & 1] += shared_tls++);
  qsort(items, 50, sizeof *items, compare);
  signal(SIGUSR1, handle);
  raise(SIGUSR1);
  block.words[n] = 6;
  __asm__ volatile("" ::"r"(&block) : "memory");
  copy = block;
  __asm__ volatile("" ::"r"(&copy) : "memory");
  __atomic_fetch_add(&early, n, __ATOMIC_SEQ_CST);
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < 1000; i++) sum += i * items[i % 50];
  printf("%d %d %ld %ld %ld ", items[7], signals, early, copy.words[n], sum);
  printf("%ld %ld %ld %ld\n", resolved(n), assembly(n), large_frame(n), nested(40 * n));
}
