#include <chrono>
#include <cstdio>
#include <future>
#include <mpi.h>
#include <thread>

int main() {
  using namespace std::chrono;
  MPI_Init(nullptr, nullptr);
  auto start = steady_clock::now();
  std::this_thread::sleep_for(hours(1));
  std::promise<int> never;
  never.get_future().wait_for(milliseconds(20));
  std::printf("%.2f\n", duration<double>(steady_clock::now() - start).count());
  return MPI_Finalize();
}
