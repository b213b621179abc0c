#include "check.h"

int main(void) {
  start();
  SHOW(size);
  return finish();
}
