// Every rank runs every test: start it with several ranks.

#include "dist/world.h"
#include "ranks.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  magnet::World world;
  magnet::host = &world.communicator();
  const int status = RUN_ALL_TESTS();
  world.finish();
  return status;
}
