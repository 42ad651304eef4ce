#include "omlite/compiler/intermediates.h"

#include <algorithm>
#include <unordered_set>

#include "omlite/ops/tensor/views.h"

namespace omlite::compiler {
namespace {

/// The task itself and those inside it.
int64_t CountSteps(const schedule::Task& task) {
  int64_t count = 1;
  for (const schedule::Task& inner : task.body) count += CountSteps(inner);
  for (const schedule::Task& inner : task.else_body) count += CountSteps(inner);
  return count;
}

/// A layout that lists the source tensor's elements in row-major order, if strides can.
std::optional<Layout> InSourceOrder(Layout layout, const passes::SourceView& source) {
  for (auto view = source.views.begin(); view != source.views.end(); ++view) {
    std::optional<Layout> next = view->View(layout);
    if (!next) {
      // The later views expect the shape that this one would have given. Reshapes keep the order anyway.
      const auto reshapes = [](const ops::Op& op) { return op.As<ops::Reshape>() != nullptr; };
      if (!std::all_of(view, source.views.end(), reshapes)) return std::nullopt;
      break;
    }
    layout = *std::move(next);
  }
  return Product(layout.shape) == source.type.count() ? std::optional(layout) : std::nullopt;
}

}  // namespace

std::vector<Intermediate> FindIntermediates(const schedule::Schedule& schedule, const memory::Arena& arena,
                                            const passes::Provenance& provenance) {
  std::vector<Intermediate> found;
  std::unordered_set<std::string> names;
  int64_t end = 0;
  for (const schedule::Task& task : schedule.tasks) {
    const int64_t step = std::exchange(end, end + CountSteps(task));
    for (const schedule::NamedResult& result : task.results) {
      const auto& slot = arena.slots[IndexOf(result.storage)];
      if (!slot || slot->buffer.last < end - 1) continue;
      for (const passes::SourceView& source : provenance.Of(result.name)) {
        const std::optional<Layout> layout = InSourceOrder(result.layout, source);
        if (!layout || !names.insert(source.name).second) continue;
        found.push_back({source, step, result.dtype, slot->offset, *layout});
      }
    }
  }
  return found;
}

}  // namespace omlite::compiler
