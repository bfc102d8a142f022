#pragma once

#include <fmt/format.h>

#include <string_view>

#include "base/log.h"
#include "data/reading.h"

namespace magnet {

// A model takes code that was read another way without complaint, and merely does worse.
inline void warn_of_other_reading(const Reading& one, std::string_view name, const Reading& other,
                                  std::string_view other_name, std::string_view consequence) {
  for (const auto& [option, is_on] : {std::pair{"--basic-blocks", &Reading::basic_blocks},
                                      {"--rename-locals", &Reading::rename_locals},
                                      {"--hide-names", &Reading::hide_names}}) {
    if (one.*is_on == other.*is_on) continue;
    log_warning("the code of {} was read with {}, and that of {} without: {}",
                one.*is_on ? name : other_name, option, one.*is_on ? other_name : name,
                consequence);
  }
}

}  // namespace magnet
