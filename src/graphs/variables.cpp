#include "graphs/variables.h"

namespace magnet {

Variables::Scope::~Scope() {
  for (auto& declared = variables_.declared_; declared.size() > outer_; declared.pop_back()) {
    declared.back()->pop_back();
  }
}

uint32_t Variables::new_local(std::string_view type) {
  variables_.push_back({type, true});
  return count() - 1;
}

void Variables::declare(std::string_view name, uint32_t variable) {
  declared_.emplace_back(&names_[name].any)->push_back(variable);
}

void Variables::declare_field(std::string_view owner, std::string_view name,
                              std::string_view type) {
  const uint32_t variable = count();
  variables_.push_back({type, false});
  declare(name, variable);
  declared_.emplace_back(&names_[name].fields)->push_back(variable);
  fields_by_owner_[{owner, name}] = variable;
}

uint32_t Variables::find(std::string_view name) {
  const std::vector<uint32_t>& visible = names_[name].any;
  return visible.empty() ? find_field(name) : visible.back();
}

uint32_t Variables::find_field(std::string_view name) {
  std::vector<uint32_t>& fields = names_[name].fields;
  if (fields.empty()) {
    fields.push_back(count());
    variables_.push_back({{}, false});
  }
  return fields.back();
}

uint32_t Variables::find_field_of(std::string_view owner, std::string_view name) {
  const auto declared = fields_by_owner_.find({owner, name});
  return declared != fields_by_owner_.end() ? declared->second : find_field(name);
}

}  // namespace magnet
