magnet_library(report
  SOURCES chart.cpp comparison_page.cpp page.cpp run_page.cpp scan_page.cpp scan_page_diff.cpp
          sweep_page.cpp
  LINKS magnet_scan magnet_sweep)
