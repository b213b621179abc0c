/* Control flow of many kinds, with no call that is charged from the table of costs. */
#include <search.h>
#include <setjmp.h>
#include <stdarg.h>

#define APART __attribute__((noinline))

APART static long loops(long n) {
  double grid[64], sum = 0;
  for (int i = 0; i < n + 40; i++) grid[i] = i * 0.5;
  for (int pass = 0; pass < 3; pass++)
    for (int i = 1; i < n + 39; i++) sum += grid[i] = (grid[i - 1] + grid[i + 1]) / 2 + (i % 3 ? 1 : pass);
  return sum;
}

APART static long fibonacci(long n) { return n < 13 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

APART __attribute__((cold)) static long rare(long n) { return n ^ 5; }

APART static long table(long n) {
  long x = 1;
  for (long i = 0; i < n; i++) switch ((i + x) & 7) {
    case 0: x += 3; break;
    case 1: x *= 5; break;
    case 2: x = rare(x) + 1; break;
    case 3: x -= i;
    case 4: x ^= 9; break;
    case 5: x >>= 1; break;
    default: x++;
    }
  return x;
}

APART static long computed_goto(long n) {
  static void *const labels[] = {&&even, &&odd};
  long steps = 0;
  n += 7;
odd:
  if (n == 1) return steps;
  n = 3 * n + 1;
even:
  n /= 2, steps++;
  goto *labels[n & 1];
}

static jmp_buf back;
APART static void dive(long depth) {
  if (depth == 0) longjmp(back, 1);
  dive(depth - 1);
  rare(depth);
}
APART static long jumps(long n) {
  volatile long rounds = 0;
  setjmp(back);
  if (++rounds < 4) dive(n);
  return rounds;
}

static int differs(const void *a, const void *b) { return *(const long *)a != *(const long *)b; }
APART static long called_back(long n) {
  static long items[] = {1, 5, 9, 20, 7};
  size_t count = 5;
  return (long *)lfind(&n, items, &count, sizeof n, differs) - items;
}

APART static double total(int count, ...) {
  va_list list;
  double sum = 0;
  va_start(list, count);
  while (count--) sum += va_arg(list, double);
  va_end(list);
  return sum;
}
APART static long variadic(long n) { return total(3, 1.0, 2.5 * n, 4.0); }

/* So many values are live that clang needs %r11, and the carries of the wide sum live in the flags. */
APART static long crowded(long n) {
  unsigned long a = n, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, j = 9, k = 10;
  unsigned __int128 wide = 0;
  for (long i = 0; i < n; i++) {
    a += b * c, b ^= c + d, c += d * e, d ^= e + f, e += f * g, f ^= g + h, g += h * j, h ^= j + k, j += k * a;
    if (a < b) k = k / (a | 1) + 1;
    else if (a > b) k += c % (d | 1);
    wide += (unsigned __int128)a * j;
  }
  return a + b + c + d + e + f + g + h + j + k + (wide >> 64);
}

/* This one keeps a value in %r11 with any compiler, and as a leaf has its variables below the stack pointer. */
APART static long holding_r11(long n) {
  register long held __asm__("r11") = n;
  volatile long near[8];
  __asm__ volatile("" : "+r"(held));
  for (long i = 0; i < n; i++) near[i & 7] = i < 9 ? i : near[(i + 1) & 7] + 1;
  __asm__ volatile("" : "+r"(held));
  return held + near[0] + near[7];
}

long (*const works[])(long) = {loops,       fibonacci, table,   computed_goto, jumps,
                               called_back, variadic,  crowded, holding_r11,   0};
