#include "omlite/importers/dimension_names.h"

#include <algorithm>
#include <cctype>

#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

/// An axis as the model and --input_shape have it.
struct StatedAxis {
  const Port* input;
  size_t axis;
  std::optional<int64_t> size;
  std::string hint;        ///< The model's name for it, if that means anything.
  bool is_opened = false;  ///< By a -1 in the options.

  std::string place() const { return fmt::format("{}:{}", input->name, axis); }
};

std::string HintOf(const OnnxDescription::Dimension& dimension) {
  const std::string& name = dimension.symbol;
  return dimension.size || name == "?" || name == "None" || name == "-1" ? "" : name;
}

std::optional<std::vector<StatedAxis>> StatedAxes(const Port& input, const ImportOptions& options) {
  const auto given = std::ranges::find(options.input_shapes, input.name, &InputShape::name);
  const bool is_given = given != options.input_shapes.end();
  if (is_given ? input.shape && input.shape->size() != given->shape.size() : !input.shape)
    return std::nullopt;
  std::vector<StatedAxis> axes;
  for (size_t axis = 0; axis < (is_given ? given->shape.size() : input.shape->size()); ++axis) {
    const OnnxDescription::Dimension own = input.shape ? (*input.shape)[axis] : OnnxDescription::Dimension{};
    const bool is_opened = is_given && given->shape[axis] == -1;
    axes.push_back({&input, axis,
                    is_opened  ? std::nullopt
                    : is_given ? given->shape[axis]
                               : own.size,
                    HintOf(own), is_opened});
  }
  return axes;
}

/// The inputs that only have more joined to them, as a decoder's cache has. They start empty.
std::set<std::string> GrowingInputs(const SourceGraph& graph, const std::vector<const Port*>& inputs) {
  std::set<std::string> growing;
  for (const Port* input : inputs) growing.insert(input->name);
  std::set<std::string> joined;
  for (const SourceNode& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool joins = (node.type == "Concat" && i == 0 && node.inputs.size() > 1) ||
                         (node.type == "Attention" && (i == 4 || i == 5)) ||
                         (node.type == "GroupQueryAttention" && (i == 3 || i == 4)) ||
                         (node.type == "MultiHeadAttention" && (i == 6 || i == 7));
      if (joins && growing.contains(node.inputs[i])) joined.insert(node.inputs[i]);
      if (!joins && node.type != "Shape") growing.erase(node.inputs[i]);
    }
    for (const std::string& name : node.captures) growing.erase(name);
  }
  std::erase_if(joined, [&](const std::string& name) { return !growing.contains(name); });
  return joined;
}

bool SaysBatch(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name.find("batch") != std::string::npos;
}

class Namer {
 public:
  Namer(const SourceGraph& graph, const std::vector<const Port*>& inputs, const ImportOptions& options)
      : graph_(graph), options_(options), growing_(GrowingInputs(graph, inputs)) {
    for (const Port* input : inputs) {
      const std::optional<std::vector<StatedAxis>> axes = StatedAxes(*input, options);
      if (!axes) continue;
      stated_.insert(stated_.end(), axes->begin(), axes->end());
      result_.inputs.push_back({input->name, {}});
    }
    for (const StatedAxis& axis : stated_) {
      if (!axis.hint.empty()) sharing_[axis.hint].push_back(&axis);
    }
  }

  NamedDimensions Run() && {
    CheckRanges();
    auto input = result_.inputs.begin();
    for (const StatedAxis& axis : stated_) {
      while (input->first != axis.input->name) ++input;
      input->second.push_back(Resolve(axis));
      const bool model_fixes = axis.input->shape && (*axis.input->shape)[axis.axis].size;
      if (!model_fixes || std::holds_alternative<std::string>(input->second.back()))
        result_.open_inputs.insert(input->first);
    }
    FollowFormulas();
    return std::move(result_);
  }

 private:
  const DimensionRange* Given(const std::string& name) const {
    const auto found = std::ranges::find(options_.dims, name, &DimensionRange::name);
    return found == options_.dims.end() || name.empty() ? nullptr : &*found;
  }

  void CheckRanges() const {
    for (const DimensionRange& range : options_.dims) {
      if (Given(range.name) != &range)
        Refuse(Code::kInvalidArgument, "--dim names {} twice", Quote(range.name));
      if (range.low < 0 || range.low > range.high || range.high > kMaxBytes) {
        Refuse(Code::kInvalidArgument,
               "--dim: {}~{} is no range for {}; give the least size first, and none below 0 or above {}",
               range.low, range.high, Quote(range.name), kMaxBytes);
      }
      if (sharing_.contains(range.name) || std::ranges::count(stated_, range.name, &StatedAxis::place) > 0)
        continue;
      std::string known;
      for (const auto& [name, axes] : sharing_) known += Quote(name) + ", ";
      Refuse(Code::kInvalidArgument,
             "--dim names {}, but the inputs' dimensions are {}INPUT:AXIS for any axis, as in {}",
             Quote(range.name), known.empty() ? "only " : known + "and ",
             Quote(stated_.empty() ? "x:0" : stated_.back().place()));
    }
  }

  bool IsFixedByOptions(const StatedAxis& axis) const {
    return axis.size && std::ranges::count(options_.input_shapes, axis.input->name, &InputShape::name) > 0;
  }

  NamedDimensions::Axis Resolve(const StatedAxis& axis) {
    if (IsFixedByOptions(axis)) return *axis.size;
    if (const DimensionRange* own = Given(axis.place())) return Declare(axis.place(), own, {&axis});
    if (axis.size) return *axis.size;
    if (axis.hint.empty()) return Declare(axis.place(), nullptr, {&axis});
    // Exporters give one name to a height and a width that need not be equal.
    const std::vector<const StatedAxis*>& sharing = sharing_.at(axis.hint);
    if (*std::ranges::find(sharing, axis.input, &StatedAxis::input) != &axis)
      return Declare(axis.place(), Given(axis.hint), {&axis});
    for (size_t i = 0; Given(axis.hint) == nullptr && !axis.is_opened && i < sharing.size(); ++i) {
      if (IsFixedByOptions(*sharing[i]) || Given(sharing[i]->place()) != nullptr) return Resolve(*sharing[i]);
    }
    return Declare(axis.hint, Given(axis.hint), sharing);
  }

  bool IsOfState(const StatedAxis* axis) const {
    return std::ranges::count(options_.states, axis->input->name, &StatePair::input) > 0;
  }

  /// Whether it is a state's, and has another name in the output that replaces the state.
  bool IsRenamedByRun(const StatedAxis* axis) const {
    const auto pair = std::ranges::find(options_.states, axis->input->name, &StatePair::input);
    if (pair == options_.states.end() || axis->hint.empty()) return false;
    const auto output = std::ranges::find(graph_.outputs, pair->output, &Port::name);
    if (output == graph_.outputs.end() || !output->shape || axis->axis >= output->shape->size()) return false;
    const std::string next = HintOf((*output->shape)[axis->axis]);
    return axis->axis > 0 ? !next.empty() && next != axis->hint
                          : next.find(axis->hint + " +") != std::string::npos;
  }

  /// Only growth could change a dimension that no true input has.
  bool MayGrowAsState(const std::vector<const StatedAxis*>& axes) const {
    return std::ranges::any_of(axes, [&](const StatedAxis* axis) { return IsRenamedByRun(axis); }) ||
           std::ranges::all_of(axes, [&](const StatedAxis* axis) {
             return IsOfState(axis) && (axis->axis > 0 || axis->is_opened);
           });
  }

  std::string Declare(const std::string& name, const DimensionRange* given,
                      const std::vector<const StatedAxis*>& axes) {
    if (result_.ranges.contains(name)) return name;
    const auto is_first = [](const StatedAxis* axis) { return axis->axis == 0; };
    const auto grows = [&](const StatedAxis* axis) {
      return axis->axis > 0 && growing_.contains(axis->input->name);
    };
    const bool is_capacity = MayGrowAsState(axes);
    const bool is_batch =
        !is_capacity && std::ranges::none_of(axes, &StatedAxis::is_opened) &&
        (std::ranges::all_of(axes, is_first) || (std::ranges::any_of(axes, is_first) && SaysBatch(name)));
    result_.ranges[name] = given != nullptr ? DimensionRange{name, given->low, given->high}
                           : is_batch       ? DimensionRange{name, 1, 1}
                                            : DimensionRange{name, std::ranges::all_of(axes, grows) ? 0 : 1,
                                                       options_.default_bound.value_or(kDefaultBound)};
    if (DimensionRange& range = result_.ranges[name]; is_capacity && range.low < range.high) {
      range.low = 0;
      result_.capacities.insert(name);
    }
    if (given != nullptr && !given->is_guess) result_.given.insert(name);
    return name;
  }

  /// A name such as "past + length" is only a hint, so it gives a range and ties nothing.
  void FollowFormulas() {
    for (auto& [name, range] : result_.ranges) {
      const std::optional<Dim> formula = ParseDim(name, [&](std::string_view part) -> std::optional<Dim> {
        const auto found = result_.ranges.find(std::string(part));
        if (found == result_.ranges.end()) return std::nullopt;
        return Dim::Of({found->first, found->second.low, found->second.high});
      });
      if (!formula || result_.given.contains(name) || formula->high() > kMaxBytes) continue;
      range.low = std::clamp<int64_t>(formula->low(), 0, range.low);
      range.high = std::max(formula->high(), range.high);
    }
  }

  const SourceGraph& graph_;
  const ImportOptions& options_;
  const std::set<std::string> growing_;
  std::vector<StatedAxis> stated_;
  std::map<std::string, std::vector<const StatedAxis*>> sharing_;
  NamedDimensions result_;
};

}  // namespace

NamedDimensions NameDimensions(const SourceGraph& graph, const std::vector<const Port*>& inputs,
                               const ImportOptions& options) {
  return Namer(graph, inputs, options).Run();
}

}  // namespace omlite::importer
