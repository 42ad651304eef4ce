#include "omlite/compiler/size_entries.h"

namespace omlite::compiler {

SizeEntries::SizeEntries(const std::vector<Dim>& variables, om::Plan& plan) : plan_(plan) {
  for (const Dim& variable : variables) {
    if (entries_.emplace(variable, plan.variables.size()).second)
      plan.variables.push_back(*variable.variable());
  }
}

om::SizeEntry SizeEntries::Of(const Dim& size) {
  if (const auto found = entries_.find(size); found != entries_.end()) return found->second;
  OMLITE_ASSERT(size.variable() == nullptr);
  om::SizeStep step;
  if (size.is_fixed()) {
    step.left = size.value();
  } else {
    const Dim::Step last = size.Split();
    step = {last.operation, Of(last.left), Of(last.right)};
  }
  plan_.size_steps.push_back(step);
  return entries_[size] = static_cast<om::SizeEntry>(plan_.variables.size() + plan_.size_steps.size() - 1);
}

std::vector<om::SizeEntry> SizeEntries::IfOpen(const Dims& sizes) {
  std::vector<om::SizeEntry> entries;
  if (sizes.is_fixed()) return entries;
  for (const Dim& size : sizes) entries.push_back(Of(size));
  return entries;
}

}  // namespace omlite::compiler
