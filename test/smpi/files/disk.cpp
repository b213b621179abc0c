// Has SimGrid time transfers on one disk. After the platform come pairs of a start and megabytes, negative to write.
#include <cstdio>
#include <cstdlib>
#include <simgrid/s4u.hpp>
#include <vector>

namespace s4u = simgrid::s4u;

int main(int argc, char **argv) {
  s4u::Engine engine(&argc, argv);
  engine.load_platform(argv[1]);
  s4u::Host *host = engine.get_all_hosts().front();
  std::vector<double> ends((argc - 2) / 2);
  for (size_t i = 0; i < ends.size(); i++) {
    s4u::Actor::create("transfer", host, [&, i] {
      double megabytes = atof(argv[3 + 2 * i]);
      s4u::this_actor::sleep_for(atof(argv[2 + 2 * i]));
      if (megabytes > 0) host->get_disks().front()->read(1e6 * megabytes);
      else host->get_disks().front()->write(-1e6 * megabytes);
      ends[i] = s4u::Engine::get_clock();
    });
  }
  engine.run();
  for (double end : ends) printf("%.12f\n", end);
}
