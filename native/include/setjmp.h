/* setjmp returns 0, so that a program runs until it jumps. longjmp ends the run. */
#ifndef RANKSIM_SETJMP_H
#define RANKSIM_SETJMP_H
typedef int jmp_buf[1], sigjmp_buf[1];
#define sigsetjmp(place, saves_mask) setjmp(place)
#define siglongjmp longjmp
#ifdef __cplusplus
extern "C" {
#endif
int ranksim_setjmp(jmp_buf);
void ranksim_longjmp(jmp_buf, int) __attribute__((__noreturn__));
#ifdef __cplusplus
}
#endif
/* clang refuses calls of these two by their own names. */
#define setjmp ranksim_setjmp
#define longjmp ranksim_longjmp
#endif
