magnet_test(sweep
  SOURCES halving_test.cpp plan_test.cpp results_test.cpp runner_test.cpp slots_test.cpp
  LINKS magnet_sweep)
